package io.merapi.sandbox;

import io.merapi.api.GoDurations;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.Pki;
import io.merapi.sandbox.config.Ports;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.config.SandboxSettings;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.function.Consumer;

/** Launches a sandbox's components, and waits until their readiness endpoints answer. */
final class ComponentLauncher {
    private record StartingComponent(Component component, Process process, String readyPath) {}

    private final SandboxDir dir;
    private final SandboxSettings settings;
    private final Ports ports;
    private final HttpClient http;
    private boolean disabled;

    ComponentLauncher(SandboxDir dir, SandboxSettings settings, Ports ports, HttpClient http) {
        this.dir = dir;
        this.settings = settings;
        this.ports = ports;
        this.http = http;
    }

    /** Launches those of the components that the settings include, all at once, and then waits for each. */
    void startTogether(Consumer<String> progress, Component... components) throws IOException {
        var starting = new ArrayList<StartingComponent>();
        for (Component component : components) {
            if (settings.has(component)) {
                starting.add(launch(component));
            }
        }
        for (StartingComponent each : starting) {
            awaitReady(each);
            progress.accept(each.component() + " is ready");
        }
    }

    void start(Component component) throws IOException {
        awaitReady(launch(component));
    }

    synchronized Process launch(Component component, LaunchSpec spec) throws IOException {
        requireEnabled();
        return new ComponentProcesses(dir).start(component, spec);
    }

    /** Waits for a launch that is in progress, and makes later ones fail. Returns false if it was already disabled. */
    synchronized boolean disable() {
        boolean wasEnabled = !disabled;
        disabled = true;
        return wasEnabled;
    }

    HttpResponse<String> get(Component component, String path) throws IOException, InterruptedException {
        return http.send(
                HttpRequest.newBuilder(URI.create(ports.url(component) + path))
                        .timeout(Duration.ofSeconds(10))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    boolean isReady(Component component, String path) throws InterruptedException {
        try {
            return get(component, path).statusCode() == 200;
        } catch (IOException e) {
            return false;
        }
    }

    private synchronized StartingComponent launch(Component component) throws IOException {
        // Creating the spec copies files into the sandbox's folder, which must not happen after it has been emptied.
        requireEnabled();
        LaunchSpec spec = new LaunchSpecFactory(dir, settings, ports, new Pki(dir)).create(component);
        return new StartingComponent(component, launch(component, spec), spec.readyPath());
    }

    private synchronized void requireEnabled() {
        if (disabled) {
            throw new SandboxException("interrupted");
        }
    }

    private void awaitReady(StartingComponent starting) {
        Process process = starting.process();
        boolean inTime = Await.isTrueWithin(
                Await.STARTUP_TIMEOUT, () -> !process.isAlive() || isReady(starting.component(), starting.readyPath()));
        if (!inTime || !process.isAlive()) {
            throw new SandboxException(starting.component()
                    + (inTime
                            ? " ended with code " + process.exitValue()
                            : " was not ready after " + GoDurations.format(Await.STARTUP_TIMEOUT))
                    + ". The end of " + dir.log(starting.component()) + ":\n"
                    + dir.logTail(starting.component(), 30));
        }
    }
}

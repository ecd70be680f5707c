package io.merapi.sandbox;

import static io.merapi.sandbox.Component.APISERVER;
import static io.merapi.sandbox.Component.CONTROLLER;
import static io.merapi.sandbox.Component.ETCD;
import static io.merapi.sandbox.Component.SCHEDULER;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.scheduling.Queue;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A sandbox that is up. Closing this handle leaves it running; {@link #down} ends it. */
public final class Sandbox implements AutoCloseable {
    private static final String SAVED = "sandbox.json";

    private record Saved(Settings settings, Ports ports) {}

    private record Starting(Component component, Process process, String readyPath) {}

    private interface Assembly {
        void run(Sandbox sandbox) throws IOException;
    }

    private final SandboxDir dir;
    private final Settings settings;
    private final Ports ports;
    private final Pki pki;
    private final Processes processes;
    private final HttpClient http;
    private @Nullable KubernetesClient client;
    private boolean abandoned;

    private Sandbox(SandboxDir dir, Saved saved) {
        this.dir = dir;
        this.settings = saved.settings();
        this.ports = saved.ports();
        this.pki = new Pki(dir);
        this.processes = new Processes(dir);
        this.http = HttpClient.newBuilder()
                .sslContext(pki.trust())
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
    }

    /**
     * Starts an empty cluster, has {@code furnish} fill it, and returns when all is ready. On failure or interruption, only
     * the logs remain.
     */
    public static Sandbox up(SandboxDir dir, Settings settings, Consumer<String> progress, Consumer<Sandbox> furnish)
            throws IOException {
        return create(dir, settings, sandbox -> {
            new Boot(sandbox, progress).everything();
            furnish.accept(sandbox);
        });
    }

    /** Starts Kubernetes with nothing of Merapi in it, for Helm to install into. See {@link #startInstalledServices}. */
    public static Sandbox bare(SandboxDir dir, Settings settings) throws IOException {
        return create(dir, settings, sandbox -> new Boot(sandbox, _ -> {}).kubernetesAlone());
    }

    private static Sandbox create(SandboxDir dir, Settings settings, Assembly assembly) throws IOException {
        try (var mark = FileChannel.open(dir.claim(), StandardOpenOption.WRITE)) {
            if (mark.tryLock() == null || !running(dir).isEmpty()) {
                throw new SandboxException("a sandbox is already running in " + dir.path()
                        + "; end it with ./dev down, or choose another --dir");
            }
            dir.reset();
            new Pki(dir).generate();
            var saved = new Saved(settings, Ports.free());
            Json.MAPPER.writeValue(dir.state(SAVED).toFile(), saved);
            var sandbox = new Sandbox(dir, saved);
            var onInterrupt = new Thread(sandbox::abandon);
            Runtime.getRuntime().addShutdownHook(onInterrupt);
            try {
                assembly.run(sandbox);
            } catch (IOException | RuntimeException e) {
                sandbox.abandon();
                sandbox.close();
                throw e;
            }
            Runtime.getRuntime().removeShutdownHook(onInterrupt);
            return sandbox;
        }
    }

    public static Sandbox open(SandboxDir dir) throws IOException {
        if (!Files.exists(dir.state(SAVED))) {
            throw new SandboxException(
                    "no sandbox is up in " + dir.path() + "; start one with ./dev up, or name its --dir");
        }
        return new Sandbox(dir, Json.MAPPER.readValue(dir.state(SAVED).toFile(), Saved.class));
    }

    /** Ends every process, and removes all but the logs. Returns whether anything was running. */
    public static boolean down(SandboxDir dir) throws IOException {
        var processes = new Processes(dir);
        boolean any = false;
        // Nothing is kept, so there is nothing to wait for.
        for (Component component : List.of(Component.values()).reversed()) {
            any |= processes.kill(component);
        }
        if (dir.isSandbox()) {
            dir.clear();
        }
        return any;
    }

    public static List<Component> running(SandboxDir dir) {
        var processes = new Processes(dir);
        return Arrays.stream(Component.values())
                .filter(component -> processes.find(component).isPresent())
                .toList();
    }

    /** Like {@link #down}, for a shutdown hook: a thread that is still starting things can start no more. */
    public synchronized void abandon() {
        if (abandoned) {
            return;
        }
        abandoned = true;
        try {
            down(dir);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs the services in the place of the chart's pods, under its accounts and behind its webhooks. */
    public void startInstalledServices() throws IOException {
        new Boot(this, _ -> {}).installedServices();
    }

    /** Waits until the queues exist and, if there is a controller to say so, have a state. */
    public void awaitQueues(List<String> names) {
        for (String name : names) {
            Patience.until(
                    "queue " + name + " to be ready; see " + dir.log(SCHEDULER) + " and " + dir.log(CONTROLLER), () -> {
                        Queue queue =
                                client().resources(Queue.class).withName(name).get();
                        return queue != null
                                && (!settings.has(CONTROLLER)
                                        || (queue.getStatus() != null
                                                && queue.getStatus().state() != null));
                    });
        }
    }

    /** Copies the scheduler's file to the ConfigMap in which the chart has it, for the command line to read. */
    public void publishSchedulerConf() throws IOException {
        if (settings.has(SCHEDULER)) {
            Path file = settings.schedulerConf();
            manifests()
                    .installSchedulerConf(
                            file == null || !Files.isRegularFile(file)
                                    ? SchedulerConfig.BUILT_IN
                                    : new String(Files.readAllBytes(file), UTF_8));
        }
    }

    Manifests manifests() {
        return new Manifests(client(), settings.project());
    }

    void startTogether(Consumer<String> progress, Component... components) throws IOException {
        var starting = new ArrayList<Starting>();
        for (Component component : components) {
            if (settings.has(component)) {
                starting.add(launch(component));
            }
        }
        for (Starting each : starting) {
            awaitReady(each);
            progress.accept(each.component() + " is ready");
        }
    }

    private synchronized Starting launch(Component component) throws IOException {
        if (abandoned) {
            throw new SandboxException("interrupted");
        }
        Launch launch = new Launches(dir, settings, ports, pki).prepare(component);
        return new Starting(component, processes.start(component, launch), launch.readyPath());
    }

    private void awaitReady(Starting starting) {
        Process process = starting.process();
        boolean inTime = Patience.within(
                Patience.STARTUP, () -> !process.isAlive() || isReady(starting.component(), starting.readyPath()));
        if (!inTime || !process.isAlive()) {
            throw new SandboxException(starting.component()
                    + (inTime
                            ? " ended with code " + process.exitValue()
                            : " was not ready after " + GoDurations.format(Patience.STARTUP))
                    + ". The end of " + dir.log(starting.component()) + ":\n" + dir.logTail(starting.component(), 30));
        }
    }

    private boolean isReady(Component component, String path) throws InterruptedException {
        try {
            return get(component, path).statusCode() == 200;
        } catch (IOException e) {
            return false;
        }
    }

    public HttpResponse<String> get(Component component, String path) throws IOException, InterruptedException {
        return http.send(
                HttpRequest.newBuilder(URI.create(ports.url(component) + path))
                        .timeout(Duration.ofSeconds(10))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    /** Starts the component from the latest build, and waits until it is ready. Returns false if it was running. */
    public boolean start(Component component) throws IOException {
        if (!settings.has(component)) {
            throw new SandboxException("this sandbox has no " + component);
        }
        if (isRunning(component)) {
            return false;
        }
        for (Component needed : List.of(ETCD, APISERVER)) {
            if (needed.compareTo(component) < 0 && !isRunning(needed)) {
                throw new SandboxException(
                        component + " cannot get ready while " + needed + " is stopped; start that first");
            }
        }
        awaitReady(launch(component));
        if (component == SCHEDULER) {
            publishSchedulerConf();
        }
        if (component == ETCD && isRunning(APISERVER)) {
            Patience.until("the API server to find etcd again", () -> isReady(APISERVER, Launches.API_SERVER_READY));
        }
        return true;
    }

    /** Starts another program in the place of a component that this sandbox lacks, and does not wait for it. */
    public synchronized void standIn(Component component, List<String> command, Map<String, String> environment)
            throws IOException {
        if (abandoned) {
            throw new SandboxException("interrupted");
        }
        processes.start(component, new Launch(command, environment, ""));
    }

    /** Returns whether it was running. */
    public boolean stop(Component component) throws IOException {
        return processes.stop(component);
    }

    /** With SIGKILL. Returns whether it was running. */
    public boolean kill(Component component) throws IOException {
        return processes.kill(component);
    }

    public boolean isRunning(Component component) {
        return processes.find(component).isPresent();
    }

    /** The administrator's client. */
    public KubernetesClient client() {
        if (client == null) {
            client = new KubernetesClientBuilder()
                    .withConfig(Kubeconfig.read(dir.kubeconfig()))
                    .build();
        }
        return client;
    }

    public SandboxDir dir() {
        return dir;
    }

    public Settings settings() {
        return settings;
    }

    public Ports ports() {
        return ports;
    }

    /** A client that trusts the sandbox's certificates. */
    public HttpClient http() {
        return http;
    }

    @Override
    public void close() {
        if (client != null) {
            client.close();
        }
        http.shutdownNow();
    }
}

package io.merapi.sandbox;

import static io.merapi.sandbox.config.Component.APISERVER;
import static io.merapi.sandbox.config.Component.CONTROLLER;
import static io.merapi.sandbox.config.Component.ETCD;
import static io.merapi.sandbox.config.Component.SCHEDULER;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.merapi.api.Json;
import io.merapi.api.scheduling.Queue;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.sandbox.config.Pki;
import io.merapi.sandbox.config.Ports;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.config.SandboxSettings;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.SandboxException;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A handle on a running sandbox: a real control plane and Merapi's services, as local processes. Closing the handle
 * leaves them running; {@link #down} stops them.
 */
public final class Sandbox implements AutoCloseable {
    private static final String STATE_FILE = "sandbox.json";

    private record SavedState(SandboxSettings settings, Ports ports) {}

    private interface StartupSteps {
        void run(Sandbox sandbox) throws IOException;
    }

    private final SandboxDir dir;
    private final SandboxSettings settings;
    private final Ports ports;
    private final ComponentLauncher launcher;
    private final ComponentProcesses processes;
    private final HttpClient http;
    private @Nullable KubernetesClient client;

    private Sandbox(SandboxDir dir, SavedState state) {
        this.dir = dir;
        this.settings = state.settings();
        this.ports = state.ports();
        this.processes = new ComponentProcesses(dir);
        this.http = HttpClient.newBuilder()
                .sslContext(new Pki(dir).sslContext())
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
        this.launcher = new ComponentLauncher(dir, settings, ports, http);
    }

    /**
     * Starts an empty cluster, calls {@code populate} to fill it, and returns when everything is ready. After a failure
     * or an interruption, only the logs remain.
     */
    public static Sandbox up(
            SandboxDir dir, SandboxSettings settings, Consumer<String> progress, Consumer<Sandbox> populate)
            throws IOException {
        return create(dir, settings, sandbox -> {
            new SandboxStartup(sandbox, progress).startAll();
            populate.accept(sandbox);
        });
    }

    /**
     * Starts Kubernetes with nothing of Merapi in it, for Helm to install into. See {@link #startInstalledServices}.
     */
    public static Sandbox upWithoutMerapi(SandboxDir dir, SandboxSettings settings) throws IOException {
        return create(dir, settings, sandbox -> new SandboxStartup(sandbox, _ -> {}).startKubernetesOnly());
    }

    private static Sandbox create(SandboxDir dir, SandboxSettings settings, StartupSteps steps) throws IOException {
        try (var markerFile = FileChannel.open(dir.markAsSandbox(), StandardOpenOption.WRITE)) {
            if (markerFile.tryLock() == null || !runningComponents(dir).isEmpty()) {
                throw new SandboxException("a sandbox is already running in " + dir.path()
                        + "; end it with ./dev down, or choose another --dir");
            }
            dir.reset();
            new Pki(dir).generate();
            var state = new SavedState(settings, Ports.findFree());
            Json.MAPPER.writeValue(dir.state(STATE_FILE).toFile(), state);
            var sandbox = new Sandbox(dir, state);
            var onInterrupt = new Thread(sandbox::destroy);
            Runtime.getRuntime().addShutdownHook(onInterrupt);
            try {
                steps.run(sandbox);
            } catch (IOException | RuntimeException e) {
                sandbox.destroy();
                sandbox.close();
                throw e;
            }
            Runtime.getRuntime().removeShutdownHook(onInterrupt);
            return sandbox;
        }
    }

    public static Sandbox open(SandboxDir dir) throws IOException {
        if (!Files.exists(dir.state(STATE_FILE))) {
            throw new SandboxException(
                    "no sandbox is up in " + dir.path() + "; start one with ./dev up, or name its --dir");
        }
        return new Sandbox(dir, Json.MAPPER.readValue(dir.state(STATE_FILE).toFile(), SavedState.class));
    }

    /** Kills every process, and deletes all files but the logs. Returns whether anything was running. */
    public static boolean down(SandboxDir dir) throws IOException {
        var processes = new ComponentProcesses(dir);
        boolean any = false;
        // No data is kept, so a graceful shutdown would only cost time.
        for (Component component : List.of(Component.values()).reversed()) {
            any |= processes.kill(component);
        }
        if (dir.isSandbox()) {
            dir.deleteAllButLogs();
        }
        return any;
    }

    public static List<Component> runningComponents(SandboxDir dir) {
        var processes = new ComponentProcesses(dir);
        return Arrays.stream(Component.values())
                .filter(component -> processes.find(component).isPresent())
                .toList();
    }

    /**
     * Like {@link #down}, but safe in a shutdown hook: it also keeps a thread that is still starting the sandbox from
     * launching more processes.
     */
    public synchronized void destroy() {
        if (!launcher.disable()) {
            return;
        }
        try {
            down(dir);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Runs the services as local processes in place of the chart's pods, with the accounts and webhooks that Helm
     * installed.
     */
    public void startInstalledServices() throws IOException {
        new SandboxStartup(this, _ -> {}).startInstalledServices();
    }

    /** Waits until the queues exist and, if the sandbox runs the controller, until it has set their state. */
    public void awaitQueues(List<String> names) {
        for (String name : names) {
            Await.until(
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

    /**
     * Copies the scheduler's configuration file into the ConfigMap that the chart would create, where the command line
     * reads it.
     */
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

    ComponentLauncher launcher() {
        return launcher;
    }

    ManifestInstaller manifests() {
        return new ManifestInstaller(client(), settings.project());
    }

    public HttpResponse<String> get(Component component, String path) throws IOException, InterruptedException {
        return launcher.get(component, path);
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
        launcher.start(component);
        if (component == SCHEDULER) {
            publishSchedulerConf();
        }
        if (component == ETCD && isRunning(APISERVER)) {
            Await.until(
                    "the API server to find etcd again",
                    () -> launcher.isReady(APISERVER, LaunchSpecFactory.API_SERVER_READY_PATH));
        }
        return true;
    }

    /**
     * Starts another program, such as kube-scheduler, under the name of a component that this sandbox does not run.
     * Does not wait for it.
     */
    public void startSubstitute(Component component, List<String> command, Map<String, String> environment)
            throws IOException {
        launcher.launch(component, new LaunchSpec(command, environment, ""));
    }

    /** Stops the component gracefully. Returns whether it was running. */
    public boolean stop(Component component) throws IOException {
        return processes.stop(component);
    }

    /** Sends SIGKILL. Returns whether the component was running. */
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
                    .withConfig(KubeconfigFile.read(dir.kubeconfig()))
                    .build();
        }
        return client;
    }

    public SandboxDir dir() {
        return dir;
    }

    public SandboxSettings settings() {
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

package io.merapi.bench.endurance;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.resources.Quantities;
import io.merapi.bench.metering.ProcessStats;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.config.SandboxSettings;
import io.merapi.sandbox.host.SandboxException;
import io.merapi.sandbox.kubelet.PodBehavior;
import io.merapi.sandbox.kubelet.SimulatedNodes;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A sandbox with all three services and 20 nodes, which lasts for one endurance measurement. */
final class EnduranceSandbox implements AutoCloseable {

    static final String NAMESPACE = "default";
    static final int NODES = 20;

    /** The anonymous memory, threads, open files and metric series of one service at one moment. */
    record ServiceFootprint(double mib, double threads, double files, double series) {}

    final Sandbox sandbox;
    final ApiServerClient server;
    private final Vertx vertx = Vertx.vertx();

    EnduranceSandbox(String name, Set<Component> extraComponents, boolean nativeServices) throws IOException {
        ProjectPaths project = ProjectPaths.current();
        var components = EnumSet.copyOf(Component.SERVICES);
        components.addAll(extraComponents);
        Path conf = project.example("homelab/scheduler.conf");
        sandbox = Sandbox.up(
                SandboxDir.at(project.root().resolve(".build/" + name)),
                new SandboxSettings(project, components, nativeServices, conf),
                _ -> {},
                _ -> {});
        Runtime.getRuntime().addShutdownHook(new Thread(sandbox::destroy));
        server = new ApiServerClient(vertx, KubeconfigFile.read(sandbox.dir().kubeconfig()), "merapi-bench");
        IntStream.range(0, NODES).forEach(node -> addNode("node-" + node));
    }

    void addNode(String name) {
        SimulatedNodes.register(
                sandbox.client(),
                name,
                Map.of(Quantities.CPU, new Quantity("4"), Quantities.MEMORY, new Quantity("16Gi")));
    }

    /** Creates an object. {@code json} is written with single quotes in place of double quotes. */
    CompletableFuture<Reply> create(Class<? extends HasMetadata> kind, @Nullable String namespace, String json) {
        return server.send(Request.postJson(ApiPath.of(kind, namespace), json.replace('\'', '"')));
    }

    /**
     * A Job whose pods request one CPU each. {@code more} holds extra fields of its spec, each followed by a comma.
     */
    static String jobJson(String name, int pods, String duration, int exitCode, String more) {
        return """
            {'apiVersion': 'batch.volcano.sh/v1alpha1', 'kind': 'Job', 'metadata': {'name': '%s'}, 'spec': {%s
              'tasks': [{'name': 'w', 'replicas': %d, 'template': {
                'metadata': {'annotations': {'%s': '%s', '%s': '%d'}},
                'spec': {'restartPolicy': 'Never', 'nodeSelector': {'kubernetes.io/os': 'linux'},
                  'containers': [{'name': 'c', 'image': 'image-of-%s', 'resources': {'requests': {'cpu': '1', 'memory': '%dKi'}}}]}}}]}}""".formatted(
                        name,
                        more,
                        pods,
                        PodBehavior.DURATION,
                        duration,
                        PodBehavior.EXIT_CODE,
                        exitCode,
                        name,
                        1 + Math.floorMod(name.hashCode(), 100_000));
    }

    static void requireOk(Reply reply) {
        if (!reply.ok()) {
            throw new SandboxException("the API server refused a write: " + reply.message());
        }
    }

    ServiceFootprint footprint(Component service) throws IOException, InterruptedException {
        ProcessStats process = ProcessStats.of(sandbox.dir(), service);
        long series = sandbox.get(service, "/metrics")
                .body()
                .lines()
                .filter(line -> !line.startsWith("#"))
                .count();
        return new ServiceFootprint(process.anonymousMib(), process.threads(), process.openFiles(), (double) series);
    }

    @Override
    public void close() {
        server.close();
        vertx.close();
        sandbox.destroy();
        sandbox.close();
    }
}

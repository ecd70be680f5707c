package io.merapi.bench.workloads;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ServiceAccountBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.merapi.api.resources.Quantities;
import io.merapi.bench.client.ApiRequests;
import io.merapi.bench.client.HttpConnection;
import io.merapi.bench.client.PodWatch;
import io.merapi.bench.client.ProtoMessage;
import io.merapi.bench.client.RequestPool;
import io.merapi.bench.metering.CostMeter;
import io.merapi.bench.metering.ProcessStats;
import io.merapi.bench.results.MeasuredSystem;
import io.merapi.bench.results.Workload;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.config.SandboxSettings;
import io.merapi.sandbox.host.SandboxException;
import io.merapi.sandbox.kubelet.SimulatedNodes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A fresh sandbox with the benchmark's nodes and one system under test, and the requests that submit and delete work in
 * it.
 */
public final class BenchCluster implements AutoCloseable {
    /** Measured: with fewer connections the floor is slower, and with more it is no faster. */
    private static final int CONNECTIONS = 64;

    private final MeasuredSystem system;
    private final int nodes;
    private final Sandbox sandbox;
    private final Thread onInterrupt;
    private final Map<String, ProcessStats> processes = new LinkedHashMap<>();
    private final RequestPool bulkRequests;

    /** A separate pool, so that a small job's requests never queue in this client behind those of a large job. */
    private final RequestPool smallJobRequests;

    private final PodWatch watch;
    private FloorRequests floor;

    public static BenchCluster open(BenchmarkOptions options, MeasuredSystem system, Workload workload)
            throws IOException {
        var settings = new SandboxSettings(
                options.project(),
                system.isMerapi() ? Component.SERVICES : Set.of(),
                system == MeasuredSystem.MERAPI_NATIVE,
                null);
        Sandbox sandbox = Sandbox.up(SandboxDir.at(options.out().resolve("sandbox")), settings, _ -> {}, _ -> {});
        var onInterrupt = new Thread(sandbox::destroy);
        Runtime.getRuntime().addShutdownHook(onInterrupt);
        try {
            return new BenchCluster(options, system, workload, sandbox, onInterrupt);
        } catch (IOException | RuntimeException e) {
            sandbox.destroy();
            throw e;
        }
    }

    private BenchCluster(
            BenchmarkOptions options, MeasuredSystem system, Workload workload, Sandbox sandbox, Thread onInterrupt)
            throws IOException {
        this.system = system;
        this.nodes = options.sizes().nodes();
        this.floor = new FloorRequests(nodes);
        this.sandbox = sandbox;
        this.onInterrupt = onInterrupt;
        this.bulkRequests = new RequestPool(sandbox, CONNECTIONS);
        this.smallJobRequests = new RequestPool(sandbox, WorkloadSizes.SMALL_GANG_SIZE);
        createNodesAndServiceAccount();
        if (system == MeasuredSystem.KUBE_SCHEDULER) {
            OtherSchedulers.startKubeScheduler(sandbox);
        } else if (system.isVolcano()) {
            OtherSchedulers.startVolcano(
                    sandbox, requireNonNull(options.volcano()), system == MeasuredSystem.VOLCANO_TUNED);
        }
        for (Component component : Sandbox.runningComponents(sandbox.dir())) {
            processes.put(component.toString(), ProcessStats.of(sandbox.dir(), component));
        }
        processes.put("client", new ProcessStats(ProcessHandle.current().pid()));
        this.watch = new PodWatch(bulkRequests, workload == Workload.STUCK);
    }

    /** Creates what kube-controller-manager and the kubelets would, since neither runs in a benchmark. */
    private void createNodesAndServiceAccount() throws IOException {
        KubernetesClient client = sandbox.client();
        client.resource(new ServiceAccountBuilder()
                        .withNewMetadata()
                        .withName("default")
                        .endMetadata()
                        .build())
                .create();
        Map<String, Quantity> allocatable = Map.of(
                Quantities.CPU, new Quantity(Integer.toString(WorkloadSizes.NODE_CPUS)),
                Quantities.MEMORY, new Quantity(WorkloadSizes.NODE_MEMORY_GIB + "Gi"),
                Quantities.PODS, new Quantity(Integer.toString(WorkloadSizes.NODE_PODS)));
        bulkRequests.submitAndWait(IntStream.range(0, nodes)
                .<RequestPool.Call>mapToObj(
                        index -> _ -> SimulatedNodes.register(client, WorkloadSizes.nodeName(index), allocatable))
                .toList());
    }

    MeasuredSystem system() {
        return system;
    }

    PodWatch watch() {
        return watch;
    }

    CostMeter startMeter() throws IOException {
        return new CostMeter(bulkRequests, processes);
    }

    /** Builds the requests now, outside the timed part. They are sent when the returned supplier is called. */
    Supplier<CompletableFuture<Void>> prepareSubmission(List<GangSpec> gangs) {
        List<RequestPool.Call> calls =
                gangs.stream().flatMap(this::submissionCalls).toList();
        RequestPool requests = gangs.size() == 1 && gangs.getFirst().size() <= WorkloadSizes.SMALL_GANG_SIZE
                ? smallJobRequests
                : bulkRequests;
        return () -> requests.submit(calls);
    }

    private Stream<RequestPool.Call> submissionCalls(GangSpec gang) {
        if (system.acceptsVolcanoJobs()) {
            ObjectNode job = gang.asJob();
            return Stream.of(connection -> ApiRequests.createJob(connection, job));
        }
        return (system == MeasuredSystem.FLOOR ? floor.createAndPlace(gang) : podCreations(gang)).stream();
    }

    private static List<RequestPool.Call> podCreations(GangSpec gang) {
        ProtoMessage spec = gang.asPodSpec();
        return gang.podNames().stream()
                .<RequestPool.Call>map(pod -> connection -> ApiRequests.createPod(connection, pod, spec))
                .toList();
    }

    /**
     * For the floor in the backlog workload: creates the gang's pods now, as a real system has already done for its
     * next waiting gang. The returned supplier binds them.
     */
    Supplier<CompletableFuture<Void>> prepareFloorBinds(GangSpec gang) throws IOException {
        smallJobRequests.submitAndWait(podCreations(gang));
        List<RequestPool.Call> binds = floor.bindToFreedNode(gang);
        return () -> smallJobRequests.submit(binds);
    }

    /** Sets the gang's pods to Succeeded, as their kubelets would. */
    CompletableFuture<Void> completePods(GangSpec gang) {
        return smallJobRequests.submit(gang.podNames().stream()
                .<RequestPool.Call>map(
                        pod -> connection -> ApiRequests.patchStatus(connection, pod, "{\"phase\":\"Succeeded\"}"))
                .toList());
    }

    void checkPlacement(List<GangSpec> requiredGangs, List<GangSpec> allOrNothingGangs) throws IOException {
        try (HttpConnection connection = bulkRequests.connect()) {
            Optional<String> error = PlacementCheck.firstError(
                    ApiRequests.list(connection, ApiRequests.PODS),
                    nodes,
                    requiredGangs,
                    system.acceptsVolcanoJobs() ? allOrNothingGangs : List.of());
            if (error.isPresent()) {
                throw new SandboxException(system + " gave a wrong result: " + error.get());
            }
        }
    }

    /**
     * Saves the logs, Jobs and PodGroups of a run that timed out. Returns the names of the processes that have exited.
     */
    List<String> saveDiagnostics(Path folder) throws IOException {
        sandbox.dir().copyLogs(folder);
        try (HttpConnection connection = bulkRequests.connect()) {
            for (String collection : system.acceptsVolcanoJobs()
                    ? List.of(ApiRequests.JOBS, ApiRequests.POD_GROUPS)
                    : List.<String>of()) {
                Files.writeString(
                        folder.resolve(Path.of(collection).getFileName() + ".json"),
                        ApiRequests.list(connection, collection).toString());
            }
        }
        return processes.entrySet().stream()
                .filter(process -> ProcessHandle.of(process.getValue().pid()).isEmpty())
                .map(Map.Entry::getKey)
                .toList();
    }

    /**
     * Deletes Jobs, PodGroups and pods, in that order, until none is left. No garbage collector runs in a benchmark.
     */
    void deleteAllWork() throws IOException {
        for (boolean found = true; found; ) {
            found = false;
            for (String collection : system.acceptsVolcanoJobs()
                    ? List.of(ApiRequests.JOBS, ApiRequests.POD_GROUPS, ApiRequests.PODS)
                    : List.of(ApiRequests.PODS)) {
                try (HttpConnection listConnection = bulkRequests.connect()) {
                    List<String> names = ApiRequests.listNames(listConnection, collection);
                    found |= !names.isEmpty();
                    bulkRequests.submitAndWait(names.stream()
                            .<RequestPool.Call>map(
                                    name -> connection -> ApiRequests.delete(connection, collection, name))
                            .toList());
                }
            }
        }
        floor = new FloorRequests(nodes);
    }

    @Override
    public void close() throws IOException {
        try (sandbox;
                bulkRequests;
                smallJobRequests;
                watch) {
            sandbox.destroy();
            Runtime.getRuntime().removeShutdownHook(onInterrupt);
        }
    }
}

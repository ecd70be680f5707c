package io.merapi.bench;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ServiceAccountBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.merapi.api.Quantities;
import io.merapi.bench.client.Api;
import io.merapi.bench.client.Connection;
import io.merapi.bench.client.PodWatch;
import io.merapi.bench.client.Proto;
import io.merapi.bench.client.Workers;
import io.merapi.sandbox.Component;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.SandboxDir;
import io.merapi.sandbox.SandboxException;
import io.merapi.sandbox.Settings;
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

/** A fresh control plane with its nodes and one contender, and the means to give it work. */
final class Arena implements AutoCloseable {
    /** Fewer make the floor slower, and more make it no faster. */
    private static final int CONNECTIONS = 64;

    private final Contender contender;
    private final int nodes;
    private final Sandbox sandbox;
    private final Thread onInterrupt;
    private final Map<String, Proc> procs = new LinkedHashMap<>();
    private final Workers bulk;

    /** So that a small job never waits in our own queue behind a large one. */
    private final Workers prompt;

    private final PodWatch watch;
    private Floor floor;

    static Arena open(Benchmark.Options options, Contender contender, Workload workload) throws IOException {
        var settings = new Settings(
                options.project(),
                contender.isMerapi() ? Component.SERVICES : Set.of(),
                contender == Contender.MERAPI_NATIVE,
                null);
        Sandbox sandbox = Sandbox.up(SandboxDir.at(options.out().resolve("sandbox")), settings, _ -> {}, _ -> {});
        var onInterrupt = new Thread(sandbox::abandon);
        Runtime.getRuntime().addShutdownHook(onInterrupt);
        try {
            return new Arena(options, contender, workload, sandbox, onInterrupt);
        } catch (IOException | RuntimeException e) {
            sandbox.abandon();
            throw e;
        }
    }

    private Arena(
            Benchmark.Options options, Contender contender, Workload workload, Sandbox sandbox, Thread onInterrupt)
            throws IOException {
        this.contender = contender;
        this.nodes = options.sizes().nodes();
        this.floor = new Floor(nodes);
        this.sandbox = sandbox;
        this.onInterrupt = onInterrupt;
        this.bulk = new Workers(sandbox, CONNECTIONS);
        this.prompt = new Workers(sandbox, Sizes.SMALL_GANG);
        furnish();
        if (contender == Contender.KUBE_SCHEDULER) {
            Peers.startKubeScheduler(sandbox);
        } else if (contender.isVolcano()) {
            Peers.startVolcano(sandbox, requireNonNull(options.volcano()), contender == Contender.VOLCANO_TUNED);
        }
        for (Component component : Sandbox.running(sandbox.dir())) {
            procs.put(component.toString(), Proc.of(sandbox.dir(), component));
        }
        procs.put("client", new Proc(ProcessHandle.current().pid()));
        this.watch = new PodWatch(bulk, workload == Workload.STUCK);
    }

    /** What kube-controller-manager and the kubelets would have made. */
    private void furnish() throws IOException {
        KubernetesClient client = sandbox.client();
        client.resource(new ServiceAccountBuilder()
                        .withNewMetadata()
                        .withName("default")
                        .endMetadata()
                        .build())
                .create();
        bulk.finish(IntStream.range(0, nodes)
                .<Workers.Call>mapToObj(index -> _ -> SimulatedNodes.register(
                        client,
                        new NodeBuilder()
                                .withNewMetadata()
                                .withName(Sizes.node(index))
                                .endMetadata()
                                .withNewStatus()
                                .addToAllocatable(Quantities.CPU, new Quantity(Integer.toString(Sizes.NODE_CPUS)))
                                .addToAllocatable(Quantities.MEMORY, new Quantity(Sizes.NODE_MEMORY_GIB + "Gi"))
                                .addToAllocatable(Quantities.PODS, new Quantity(Integer.toString(Sizes.NODE_PODS)))
                                .endStatus()
                                .build()))
                .toList());
    }

    Contender contender() {
        return contender;
    }

    PodWatch watch() {
        return watch;
    }

    Meter meter() throws IOException {
        return new Meter(bulk, procs);
    }

    /** The requests are made ready here, and sent when the result is called. */
    Supplier<CompletableFuture<Void>> submission(List<Gang> gangs) {
        List<Workers.Call> calls = gangs.stream().flatMap(this::calls).toList();
        Workers workers = gangs.size() == 1 && gangs.getFirst().size() <= Sizes.SMALL_GANG ? prompt : bulk;
        return () -> workers.start(calls);
    }

    private Stream<Workers.Call> calls(Gang gang) {
        if (contender.takesJobs()) {
            ObjectNode job = gang.asJob();
            return Stream.of(connection -> Api.createJob(connection, job));
        }
        return (contender == Contender.FLOOR ? floor.start(gang) : creations(gang)).stream();
    }

    private static List<Workers.Call> creations(Gang gang) {
        Proto spec = gang.asPodSpec();
        return gang.pods().stream()
                .<Workers.Call>map(pod -> connection -> Api.createPod(connection, pod, spec))
                .toList();
    }

    /** For the floor: makes the pods now, as a system has for the next gang in line, and binds them when the result is called. */
    Supplier<CompletableFuture<Void>> lineUp(Gang gang) throws IOException {
        prompt.finish(creations(gang));
        List<Workers.Call> binds = floor.succeed(gang);
        return () -> prompt.start(binds);
    }

    /** As the kubelets would report it. */
    CompletableFuture<Void> end(Gang gang) {
        return prompt.start(gang.pods().stream()
                .<Workers.Call>map(pod -> connection -> Api.patchStatus(connection, pod, "{\"phase\":\"Succeeded\"}"))
                .toList());
    }

    void audit(List<Gang> due, List<Gang> whole) throws IOException {
        try (Connection connection = bulk.connect()) {
            Optional<String> fault =
                    Audit.fault(Api.list(connection, Api.PODS), nodes, due, contender.takesJobs() ? whole : List.of());
            if (fault.isPresent()) {
                throw new SandboxException(contender + " gave a wrong result: " + fault.get());
            }
        }
    }

    /** Keeps what may explain a run that did not finish, and names the processes that have ended. */
    List<String> keepEvidence(Path folder) throws IOException {
        sandbox.dir().copyLogs(folder);
        try (Connection connection = bulk.connect()) {
            for (String collection : contender.takesJobs() ? List.of(Api.JOBS, Api.GROUPS) : List.<String>of()) {
                Files.writeString(
                        folder.resolve(Path.of(collection).getFileName() + ".json"),
                        Api.list(connection, collection).toString());
            }
        }
        return procs.entrySet().stream()
                .filter(process -> ProcessHandle.of(process.getValue().pid()).isEmpty())
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Deletes all work, owners first, since no garbage collector runs. */
    void clear() throws IOException {
        for (boolean found = true; found; ) {
            found = false;
            for (String collection :
                    contender.takesJobs() ? List.of(Api.JOBS, Api.GROUPS, Api.PODS) : List.of(Api.PODS)) {
                try (Connection lister = bulk.connect()) {
                    List<String> names = Api.names(lister, collection);
                    found |= !names.isEmpty();
                    bulk.finish(names.stream()
                            .<Workers.Call>map(name -> connection -> Api.delete(connection, collection, name))
                            .toList());
                }
            }
        }
        floor = new Floor(nodes);
    }

    @Override
    public void close() throws IOException {
        try (sandbox;
                bulk;
                prompt;
                watch) {
            sandbox.abandon();
            Runtime.getRuntime().removeShutdownHook(onInterrupt);
        }
    }
}

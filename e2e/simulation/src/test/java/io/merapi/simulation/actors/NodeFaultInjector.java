package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.topology.HyperNode;
import io.merapi.inmemory.garbagecollector.GarbageCollector;
import io.merapi.inmemory.kubelet.KubeletPolicy;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.GpuModel;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.placement.VgpuRules;
import io.merapi.simulation.random.Fault;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Registers the nodes, and makes them vanish, shrink, die or reject pods. It also acts as Kubernetes' node lifecycle
 * controller, and as the administrator who drains and repairs them.
 */
public final class NodeFaultInjector {
    private static final String UNREACHABLE = """
            {'key': 'node.kubernetes.io/unreachable', 'effect': 'NoSchedule'},
            {'key': 'node.kubernetes.io/unreachable', 'effect': 'NoExecute'}""";

    /** Which pods a node's kubelet rejects, and the status that it gives them. */
    private record PodRejection(Predicate<ObjectView> appliesTo, String reason, String message) {}

    private static final List<PodRejection> REJECTIONS = List.of(
            new PodRejection(_ -> true, "OutOfcpu", "Node has too little of a resource: cpu"),
            new PodRejection(
                    pod -> pod.request().milliGpus() > 0,
                    "UnexpectedAdmissionError",
                    "Allocate failed due to requested number of devices unavailable, which is unexpected"),
            new PodRejection(
                    pod -> pod.request().milliGpus() > 0,
                    "UnexpectedAdmissionError",
                    "Allocate failed due to rpc error: code = Unknown desc = device is gone, which is unexpected"));

    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final SimulationRandom random;
    private final Map<String, CpusAndGpus> sizesByNode = new LinkedHashMap<>();
    private final Map<String, PodRejection> rejections = new HashMap<>();

    /** For each dead node, what its kubelet will do if it comes back. */
    private final Map<String, List<Runnable>> deferredByDeadNode = new TreeMap<>();

    public NodeFaultInjector(SimulatedCluster cluster) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.random = cluster.random();
        boolean crowded = random.has(ScenarioFeature.MANY_VICTIMS);
        int least = random.has(ScenarioFeature.TOPOLOGY) || random.has(ScenarioFeature.GPU_KINDS) ? 2 : 1;
        int nodes = crowded ? random.between(4, 5) : random.scale() * random.between(least, 3);
        for (int node = 0; node < nodes; node++) {
            int cpus = crowded ? 3 : random.between(3, 8);
            int gpus = node == 0 ? 2 : random.between(0, 2);
            int sharedCards = random.has(ScenarioFeature.SHARED_CARDS) ? random.between(node == 1 ? 1 : 0, 2) : 0;
            boolean amd = random.has(ScenarioFeature.GPU_KINDS) && node % 2 == 1;
            sizesByNode.put(
                    "node" + node,
                    CpusAndGpus.cpus(cpus)
                            .plus(CpusAndGpus.units(amd ? GpuModel.RADEON : GpuModel.RTX, gpus))
                            .plus(CpusAndGpus.units(GpuModel.ARC, sharedCards * GpuModel.ARC.sharedBy)));
        }
        register();
        if (random.has(ScenarioFeature.TOPOLOGY)) {
            ManifestFactory.network().forEach(hyperNode -> store.create(Author.USER, HyperNode.class, hyperNode));
        }
        Stream.of(GpuModel.values())
                .filter(this::isDeclared)
                .forEach(model -> store.create(Author.USER, GpuKind.class, model.gpuKind()));
    }

    private boolean isDeclared(GpuModel model) {
        return model == GpuModel.ARC
                ? random.has(ScenarioFeature.SHARED_CARDS)
                : random.has(ScenarioFeature.GPU_KINDS) && !random.has(ScenarioFeature.DERIVED_KINDS);
    }

    public List<String> names() {
        return List.copyOf(sizesByNode.keySet());
    }

    /** Runs a kubelet's action at once, or when its dead node comes back. */
    void whenAlive(String node, Runnable action) {
        if (deferredByDeadNode.containsKey(node)) {
            deferredByDeadNode.get(node).add(action);
        } else {
            action.run();
        }
    }

    /** The rejection that the pod gets because its node is faulty. */
    Optional<KubeletPolicy.Rejection> rejection(ObjectView pod) {
        return Optional.ofNullable(rejections.get(pod.node()))
                .filter(rule -> rule.appliesTo().test(pod))
                .map(rule -> new KubeletPolicy.Rejection(rule.reason(), rule.message()));
    }

    public void injectFaults() {
        injectOnLiveNode(Fault.NODE_VANISHES, node -> {
            store.remove(Author.USER, node);
            cluster.clock().after(random.seconds(0, 60), this::register);
        });
        injectOnLiveNode(
                Fault.NODE_SHRINKS,
                node -> store.patch(
                        Author.KUBELET,
                        node,
                        "{'status': {'allocatable': {'cpu': '%d', 'nvidia.com/gpu': null}}}"
                                .formatted(random.between(1, 3))));
        injectOnLiveNode(Fault.NODE_DIES, this::killNode);
        injectOnLiveNode(Fault.NODE_REJECTS, node -> rejections.put(node.name(), random.oneOf(REJECTIONS)));
        injectOnLiveNode(Fault.NODE_DRAINED, this::drain);
    }

    private void injectOnLiveNode(Fault fault, Consumer<ObjectView> action) {
        if (random.injects(fault)) {
            random.anyOf(store.all(Node.class).stream()
                            .filter(node -> !deferredByDeadNode.containsKey(node.name()))
                            .toList())
                    .ifPresent(action);
        }
    }

    private void drain(ObjectView node) {
        store.patch(Author.USER, node, "{'spec': {'unschedulable': true}}");
        evictAll(node, "EvictionByEvictionAPI");
        cluster.later(
                random.seconds(1, 120),
                node,
                drained -> store.patch(Author.USER, drained, "{'spec': {'unschedulable': null}}"));
    }

    private void evictAll(ObjectView node, String reason) {
        store.pods()
                .filter(pod ->
                        pod.occupiesNode() && !pod.isTerminating() && pod.node().equals(node.name()))
                .toList()
                .forEach(pod -> store.delete(
                        Author.KUBERNETES,
                        store.patch(Author.KUBERNETES, pod, ManifestFactory.disruptionTarget(reason))));
    }

    private void killNode(ObjectView node) {
        var postponed = new ArrayList<Runnable>();
        deferredByDeadNode.put(node.name(), postponed);
        Duration noticed = random.seconds(5, 50);
        whileDead(
                noticed, node, now -> store.patch(Author.KUBERNETES, now, readyAndTaintsPatch("Unknown", UNREACHABLE)));
        whileDead(noticed.plus(random.seconds(1, 300)), node, this::keepEvicting);
        Duration untilResolved = noticed.plus(random.seconds(1, 600));
        switch (random.between(0, 4)) {
            case 0 -> whileDead(untilResolved, node, _ -> revive(node.name()));
            case 1 -> whileDead(untilResolved, node, this::takeOutOfService);
            case 2 -> whileDead(untilResolved, node, now -> store.remove(Author.USER, now));
            default -> {
                // The node stays dead until all nodes are repaired.
            }
        }
    }

    /**
     * Runs the action after the delay if the same outage still lasts. A node that has come back and died again is in
     * another outage.
     */
    @SuppressWarnings("ReferenceEquality")
    private void whileDead(Duration delay, ObjectView node, Consumer<ObjectView> action) {
        List<Runnable> outage = deferredByDeadNode.get(node.name());
        cluster.later(delay, node, now -> {
            if (outage == deferredByDeadNode.get(node.name())) {
                action.accept(now);
            }
        });
    }

    /** Evicts again every minute, since a scheduler that has not seen the taint may bind more pods to the node. */
    private void keepEvicting(ObjectView node) {
        evictAll(node, "DeletionByTaintManager");
        whileDead(Duration.ofMinutes(1), node, this::keepEvicting);
    }

    private void takeOutOfService(ObjectView node) {
        String taint = ", {'key': '%s', 'value': 'nodeshutdown', 'effect': 'NoExecute'}"
                .formatted(GarbageCollector.OUT_OF_SERVICE_TAINT);
        evictAll(
                store.patch(Author.USER, node, readyAndTaintsPatch("Unknown", UNREACHABLE + taint)),
                "DeletionByTaintManager");
    }

    private void revive(String name) {
        List<Runnable> postponed = deferredByDeadNode.remove(name);
        store.find(Node.class, name)
                .ifPresent(node -> store.patch(Author.KUBELET, node, readyAndTaintsPatch("True", "")));
        postponed.forEach(Runnable::run);
    }

    private static String readyAndTaintsPatch(String ready, String taints) {
        return "{'spec': {'taints': [%s]}, 'status': {'conditions': [{'type': 'Ready', 'status': '%s'}]}}"
                .formatted(taints, ready);
    }

    /** The kubelet of each node that is not dead creates its Node, or reports its true size. */
    public void register() {
        int index = 0;
        for (var size : sizesByNode.entrySet()) {
            ObjectNode manifest = ManifestFactory.node(size.getKey(), "rack" + index++ % 2, size.getValue());
            if (random.has(ScenarioFeature.VGPU) && index <= 2) {
                VgpuRules.addCards(manifest);
            }
            if (random.has(ScenarioFeature.DERIVED_KINDS)) {
                Stream.of(GpuModel.values())
                        .filter(model -> size.getValue().unitsOf(model) > 0)
                        .forEach(model -> model.vendorLabels().forEach(manifest.withObject("/metadata/labels")::put));
            }
            if (!deferredByDeadNode.containsKey(size.getKey())) {
                store.find(Node.class, size.getKey())
                        .ifPresentOrElse(
                                node -> store.patch(Author.KUBELET, node, manifest),
                                () -> store.create(Author.KUBELET, Node.class, manifest));
            }
        }
    }

    public void repair() {
        rejections.clear();
        List.copyOf(deferredByDeadNode.keySet()).forEach(this::revive);
        register();
    }
}

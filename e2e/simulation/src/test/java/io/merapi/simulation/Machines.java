package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.topology.HyperNode;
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

/** The nodes and what befalls them. It also plays Kubernetes' node lifecycle controller, and the administrator who drains and repairs. */
final class Machines {
    static final String RACK = "example.org/rack";
    static final String HOSTNAME = "kubernetes.io/hostname";
    static final String OUT_OF_SERVICE = "node.kubernetes.io/out-of-service";

    private static final String UNREACHABLE = """
            {'key': 'node.kubernetes.io/unreachable', 'effect': 'NoSchedule'},
            {'key': 'node.kubernetes.io/unreachable', 'effect': 'NoExecute'}""";

    /** Which pods a node's kubelet rejects, and the status that it gives them. */
    private record Defect(Predicate<Stored> hits, String reason, String message) {}

    private static final List<Defect> DEFECTS = List.of(
            new Defect(_ -> true, "OutOfcpu", "Node has too little of a resource: cpu"),
            new Defect(
                    pod -> pod.request().gpus() > 0,
                    "UnexpectedAdmissionError",
                    "Allocate failed due to requested number of devices unavailable, which is unexpected"),
            new Defect(
                    pod -> pod.request().gpus() > 0,
                    "UnexpectedAdmissionError",
                    "Allocate failed due to rpc error: code = Unknown desc = device is gone, which is unexpected"));

    private final World world;
    private final Store store;
    private final Dice dice;
    private final Map<String, Room> sizes = new LinkedHashMap<>();
    private final Map<String, Defect> defects = new HashMap<>();

    /** For each dead node, what its kubelet will do if it comes back. */
    private final Map<String, List<Runnable>> dead = new TreeMap<>();

    Machines(World world) {
        this.world = world;
        this.store = world.store();
        this.dice = world.dice();
        boolean crowded = dice.has(Feature.MANY_VICTIMS);
        int least = dice.has(Feature.TOPOLOGY) || dice.has(Feature.GPU_KINDS) ? 2 : 1;
        int nodes = crowded ? dice.between(4, 5) : dice.scale() * dice.between(least, 3);
        for (int node = 0; node < nodes; node++) {
            int cpus = crowded ? 3 : dice.between(3, 8);
            int gpus = node == 0 ? 2 : dice.between(0, 2);
            boolean amd = dice.has(Feature.GPU_KINDS) && node % 2 == 1;
            sizes.put("node" + node, new Room(cpus, amd ? 0 : gpus, amd ? gpus : 0));
        }
        register();
        if (dice.has(Feature.TOPOLOGY)) {
            Manifests.network().forEach(hyperNode -> store.create(Actor.USER, HyperNode.class, hyperNode));
        }
        if (dice.has(Feature.GPU_KINDS)) {
            store.create(Actor.USER, GpuKind.class, Manifests.gpuKind(Room.NVIDIA_KIND, Room.NVIDIA, "8Gi"));
            store.create(Actor.USER, GpuKind.class, Manifests.gpuKind(Room.AMD_KIND, Room.AMD, "16Gi"));
        }
    }

    List<String> names() {
        return List.copyOf(sizes.keySet());
    }

    /** Runs a kubelet's action at once, or when its dead node comes back. */
    void whenAlive(String node, Runnable action) {
        if (dead.containsKey(node)) {
            dead.get(node).add(action);
        } else {
            action.run();
        }
    }

    /** The status of a pod that its node rejects through a defect of its own. */
    Optional<String> rejection(Stored pod) {
        return Optional.ofNullable(defects.get(pod.node()))
                .filter(defect -> defect.hits().test(pod))
                .map(defect -> Manifests.rejection(defect.reason(), defect.message()));
    }

    void meddle() {
        on(Fault.NODE_VANISHES, node -> {
            store.remove(Actor.USER, node);
            world.time().after(dice.seconds(0, 60), this::register);
        });
        on(
                Fault.NODE_SHRINKS,
                node -> store.patch(
                        Actor.KUBELET,
                        node,
                        "{'status': {'allocatable': {'cpu': '%d', 'nvidia.com/gpu': null}}}"
                                .formatted(dice.between(1, 3))));
        on(Fault.NODE_DIES, this::die);
        on(Fault.NODE_REJECTS, node -> defects.put(node.name, dice.oneOf(DEFECTS)));
        on(Fault.NODE_DRAINED, this::drain);
    }

    private void on(Fault fault, Consumer<Stored> action) {
        if (dice.strikes(fault)) {
            dice.anyOf(store.all(Node.class).stream()
                            .filter(node -> !dead.containsKey(node.name))
                            .toList())
                    .ifPresent(action);
        }
    }

    private void drain(Stored node) {
        store.patch(Actor.USER, node, "{'spec': {'unschedulable': true}}");
        evictAll(node, "EvictionByEvictionAPI");
        world.later(
                dice.seconds(1, 120),
                node,
                drained -> store.patch(Actor.USER, drained, "{'spec': {'unschedulable': null}}"));
    }

    private void evictAll(Stored node, String reason) {
        store.pods()
                .filter(pod ->
                        pod.takesRoom() && !pod.terminating() && pod.node().equals(node.name))
                .toList()
                .forEach(pod -> store.delete(
                        Actor.KUBERNETES, store.patch(Actor.KUBERNETES, pod, Manifests.disruptionTarget(reason))));
    }

    private void die(Stored node) {
        var postponed = new ArrayList<Runnable>();
        dead.put(node.name, postponed);
        Duration noticed = dice.seconds(5, 50);
        whileDead(noticed, node, now -> store.patch(Actor.KUBERNETES, now, condition("Unknown", UNREACHABLE)));
        whileDead(noticed.plus(dice.seconds(1, 300)), node, this::keepEvicting);
        Duration fate = noticed.plus(dice.seconds(1, 600));
        switch (dice.between(0, 4)) {
            case 0 -> whileDead(fate, node, _ -> revive(node.name));
            case 1 -> whileDead(fate, node, this::takeOutOfService);
            case 2 -> whileDead(fate, node, now -> store.remove(Actor.USER, now));
            default -> {
                // Nobody sees to it until everything is repaired.
            }
        }
    }

    /** A node that has come back and died again is in another outage, which has its own events. */
    @SuppressWarnings("ReferenceEquality")
    private void whileDead(Duration delay, Stored node, Consumer<Stored> action) {
        List<Runnable> outage = dead.get(node.name);
        world.later(delay, node, now -> {
            if (outage == dead.get(node.name)) {
                action.accept(now);
            }
        });
    }

    /** A scheduler that has not heard of the death may bind more pods there. */
    private void keepEvicting(Stored node) {
        evictAll(node, "DeletionByTaintManager");
        whileDead(Duration.ofMinutes(1), node, this::keepEvicting);
    }

    private void takeOutOfService(Stored node) {
        String taint = ", {'key': '%s', 'value': 'nodeshutdown', 'effect': 'NoExecute'}".formatted(OUT_OF_SERVICE);
        evictAll(store.patch(Actor.USER, node, condition("Unknown", UNREACHABLE + taint)), "DeletionByTaintManager");
    }

    private void revive(String name) {
        List<Runnable> postponed = dead.remove(name);
        store.find(Node.class, name).ifPresent(node -> store.patch(Actor.KUBELET, node, condition("True", "")));
        postponed.forEach(Runnable::run);
    }

    private static String condition(String ready, String taints) {
        return "{'spec': {'taints': [%s]}, 'status': {'conditions': [{'type': 'Ready', 'status': '%s'}]}}"
                .formatted(taints, ready);
    }

    /** Each kubelet that lives makes its node, or reports its true size. */
    void register() {
        int index = 0;
        for (var machine : sizes.entrySet()) {
            ObjectNode manifest = Manifests.node(machine.getKey(), "rack" + index++ % 2, machine.getValue());
            if (!dead.containsKey(machine.getKey())) {
                store.find(Node.class, machine.getKey())
                        .ifPresentOrElse(
                                node -> store.patch(Actor.KUBELET, node, manifest),
                                () -> store.create(Actor.KUBELET, Node.class, manifest));
            }
        }
    }

    void repair() {
        defects.clear();
        List.copyOf(dead.keySet()).forEach(this::revive);
        register();
    }
}

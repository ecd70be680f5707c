package io.merapi.simulation.actors;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.inmemory.kubelet.Kubelet;
import io.merapi.inmemory.kubelet.KubeletPolicy;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.random.Fault;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Pods start, run and stop after random times, and some are rejected or fail. As in distributed training, a pod can
 * finish only while its gang has its minimum, so half a gang hangs.
 */
public final class FaultyKubeletPolicy implements KubeletPolicy {
    private static final int MAX_SECONDS_TO_STOP = 3600;

    private final RecordedObjects store;
    private final SimulationRandom random;
    private final NodeFaultInjector nodes;
    private final Kubelet kubelet;

    /** Real kubelets reject a pod that does not fit their node. Virtual ones do not. */
    private final boolean rejectsOvercommit;

    /** The pods whose run time is over, but which may not finish yet. */
    private final List<ObjectView> blockedPods = new ArrayList<>();

    private boolean frozen;

    /** Starts the cluster's kubelet with this policy. */
    public FaultyKubeletPolicy(SimulatedCluster cluster, NodeFaultInjector nodes) {
        this.store = cluster.store();
        this.random = cluster.random();
        this.nodes = nodes;
        this.rejectsOvercommit = random.chance(0.6);
        this.kubelet = cluster.inMemory().startKubelet(this);
        store.observe(change -> {
            if (change.object().kind() == Pod.class || change.object().kind() == PodGroup.class) {
                unblockPods();
            }
        });
    }

    /** While it is frozen, no pod finishes. */
    public void setFrozen(boolean frozen) {
        this.frozen = frozen;
        unblockPods();
    }

    private void unblockPods() {
        if (!frozen) {
            blockedPods.removeIf(pod -> {
                boolean unblocked = store.latest(pod)
                        .filter(latest -> !gangHasMinimum(latest))
                        .isEmpty();
                if (unblocked) {
                    kubelet.exitAfter(random.millis(10, 2000), pod.stored());
                }
                return unblocked;
            });
        }
    }

    @Override
    public void whenNodeIsUp(String node, Runnable action) {
        nodes.whenAlive(node, action);
    }

    @Override
    public Duration startDelay(StoredObject pod) {
        return random.millis(50, 2000);
    }

    @Override
    public Optional<Duration> startRetryDelay(StoredObject pod) {
        return store.find(Node.class, pod.nodeName()).isPresent()
                ? Optional.empty()
                : Optional.of(random.seconds(5, 10));
    }

    @Override
    public Optional<Rejection> rejection(StoredObject stored) {
        ObjectView pod = ObjectView.of(stored);
        if (rejectsOvercommit && !pod.request().withoutBookings().fitsIn(freeOn(pod.node()))) {
            return Optional.of(new Rejection("OutOfcpu", "Node has too little of a resource: cpu"));
        }
        return random.injects(Fault.POD_FORBIDDEN)
                ? Optional.of(new Rejection("SysctlForbidden", "forbidden sysctl"))
                : nodes.rejection(pod);
    }

    private CpusAndGpus freeOn(String node) {
        CpusAndGpus running = CpusAndGpus.sum(store.pods()
                .filter(pod -> pod.node().equals(node) && pod.phase().equals("Running")));
        return store.find(Node.class, node).orElseThrow().allocatable().minus(running);
    }

    @Override
    public boolean reportsReadiness() {
        return false;
    }

    @Override
    public Optional<Duration> runTime(StoredObject pod) {
        String seconds = pod.annotation(ManifestFactory.RUNS_FOR);
        return Optional.of(seconds.isEmpty() ? random.seconds(1, 40) : Duration.ofSeconds(Long.parseLong(seconds)));
    }

    @Override
    public Optional<String> exitPhase(StoredObject stored) {
        ObjectView pod = ObjectView.of(stored);
        if (random.injects(Fault.POD_FAILS)) {
            return Optional.of("Failed");
        }
        if (frozen || !gangHasMinimum(pod)) {
            blockedPods.add(pod);
            return Optional.empty();
        }
        return Optional.of("Succeeded");
    }

    private boolean gangHasMinimum(ObjectView pod) {
        return pod.ownerUid().isEmpty()
                || pod.group().startsWith("podgroup-")
                || store.find(PodGroup.class, pod.group())
                        .filter(group -> startedPods(group) >= group.minMember())
                        .isPresent();
    }

    private long startedPods(ObjectView group) {
        return store.pods()
                .filter(pod -> pod.group().equals(group.name())
                        && (pod.hasResult() || pod.phase().equals("Running")))
                .count();
    }

    /** A running pod that asks for a grace period of over 30 s needs at least half of it. */
    @Override
    public Optional<Duration> stopDelay(StoredObject pod) {
        int grace = (int) Math.min(pod.graceSeconds(), MAX_SECONDS_TO_STOP);
        return Optional.of(
                grace > 30 && pod.phase().equals("Running")
                        ? random.seconds(grace / 2, grace)
                        : random.millis(100, 8000));
    }

    /** A container that gets SIGTERM may exit with any code. */
    @Override
    public String phaseWhenStopped(StoredObject pod) {
        return random.oneOf(List.of("Failed", "Succeeded"));
    }

    @Override
    public Duration removalDelay(StoredObject pod) {
        return random.millis(5, 500);
    }
}

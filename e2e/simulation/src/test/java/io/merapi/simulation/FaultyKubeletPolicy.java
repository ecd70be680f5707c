package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.scheduling.PodGroup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Run and stop the pods. As in real training, a pod's work ends only while its gang has its minimum, so half a gang hangs. */
final class FaultyKubeletPolicy {
    private static final int MAX_SECONDS_TO_STOP = 3600;

    private final SimulatedCluster cluster;
    private final RecordedObjects recordedObjects;
    private final SeededRandom random;
    private final NodeOperator nodeOperator;

    /** Real ones turn away a pod that does not fit. Virtual ones do not. */
    private final boolean rejectsOvercommit;

    private final List<ObjectView> blocked = new ArrayList<>();
    private boolean frozen;

    FaultyKubeletPolicy(SimulatedCluster cluster, NodeOperator nodeOperator) {
        this.nodeOperator = nodeOperator;
        this.cluster = cluster;
        this.recordedObjects = cluster.store();
        this.random = cluster.random();
        this.rejectsOvercommit = random.chance(0.6);
        recordedObjects.observe(this::hear);
    }

    /** While they are frozen, no work ends. */
    void setFrozen(boolean frozen) {
        this.frozen = frozen;
        unblock();
    }

    private void hear(RecordedObjects.ObjectChange objectChange) {
        ObjectView pod = objectChange.object();
        if (pod.kind == Pod.class && !objectChange.gone() && pod.occupiesNode()) {
            if (objectChange.before() == null || objectChange.before().node().isEmpty()) {
                later(random.millis(50, 2000), pod, this::admit);
            } else if (pod.terminating() && !objectChange.before().terminating()) {
                later(timeToStop(pod), pod, this::stop);
            }
        }
        if (pod.kind == Pod.class || pod.kind == PodGroup.class) {
            unblock();
        }
    }

    private void unblock() {
        if (!frozen) {
            blocked.removeIf(pod -> {
                boolean free = recordedObjects
                        .latest(pod)
                        .filter(now -> !gangHasMinimum(now))
                        .isEmpty();
                if (free) {
                    later(random.millis(10, 2000), pod, this::end);
                }
                return free;
            });
        }
    }

    /** A dead node's kubelet does nothing until it comes back. */
    private void later(Duration delay, ObjectView pod, Consumer<ObjectView> action) {
        cluster.clock()
                .after(
                        delay,
                        () -> nodeOperator.whenAlive(
                                pod.node(), () -> recordedObjects.latest(pod).ifPresent(action)));
    }

    /** A pod that asks for a long grace period needs most of it. */
    private Duration timeToStop(ObjectView pod) {
        int grace = (int) Math.min(pod.graceSeconds(), MAX_SECONDS_TO_STOP);
        return grace > 30 && pod.phase().equals("Running")
                ? random.seconds(grace / 2, grace)
                : random.millis(100, 8000);
    }

    private void admit(ObjectView pod) {
        if (pod.terminating() || pod.finished()) {
            return;
        }
        recordedObjects
                .find(Node.class, pod.node())
                .ifPresentOrElse(node -> admit(pod, node), () -> later(random.seconds(5, 10), pod, this::admit));
    }

    private void admit(ObjectView pod, ObjectView node) {
        CpusAndGpus running = CpusAndGpus.sum(recordedObjects
                .pods()
                .filter(other -> other.node().equals(node.name) && other.phase().equals("Running")));
        Optional<String> rejection =
                rejectsOvercommit && !pod.request().fitsIn(node.allocatable().minus(running))
                        ? Optional.of(ManifestFactory.rejection("OutOfcpu", "Node has too little of a resource: cpu"))
                        : random.injects(Fault.POD_FORBIDDEN)
                                ? Optional.of(ManifestFactory.rejection("SysctlForbidden", "forbidden sysctl"))
                                : nodeOperator.rejection(pod);
        recordedObjects.patch(Actor.KUBELET, pod, rejection.orElse("{'status': {'phase': 'Running'}}"));
        if (rejection.isEmpty()) {
            String seconds = pod.annotation(ManifestFactory.RUNS_FOR);
            later(
                    seconds.isEmpty() ? random.seconds(1, 40) : Duration.ofSeconds(Long.parseLong(seconds)),
                    pod,
                    this::end);
        }
    }

    private void end(ObjectView pod) {
        if (pod.terminating() || pod.finished()) {
            return;
        }
        if (random.injects(Fault.POD_FAILS)) {
            recordedObjects.patch(Actor.KUBELET, pod, "{'status': {'phase': 'Failed'}}");
        } else if (frozen || !gangHasMinimum(pod)) {
            blocked.add(pod);
        } else {
            recordedObjects.patch(Actor.KUBELET, pod, "{'status': {'phase': 'Succeeded'}}");
        }
    }

    private boolean gangHasMinimum(ObjectView pod) {
        return pod.owner().isEmpty()
                || pod.group().startsWith("podgroup-")
                || recordedObjects
                        .find(PodGroup.class, pod.group())
                        .filter(group -> recordedObjects
                                        .pods()
                                        .filter(peer -> peer.group().equals(group.name)
                                                && (peer.hasResult()
                                                        || peer.phase().equals("Running")))
                                        .count()
                                >= group.minMember())
                        .isPresent();
    }

    /** What is stopped may exit with any code. */
    private void stop(ObjectView pod) {
        if (!pod.finished()) {
            recordedObjects.patch(
                    Actor.KUBELET,
                    pod,
                    "{'status': {'phase': '%s'}}".formatted(random.oneOf(List.of("Failed", "Succeeded"))));
        }
        later(random.millis(5, 500), pod, stopped -> recordedObjects.remove(Actor.KUBELET, stopped));
    }
}

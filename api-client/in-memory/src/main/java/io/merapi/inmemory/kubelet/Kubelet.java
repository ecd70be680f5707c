package io.merapi.inmemory.kubelet;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.clock.VirtualClock;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.Consumer;

/**
 * Acts as the kubelet of every node: it starts bound pods, ends them, and stops and removes deleted ones, as its {@link
 * KubeletPolicy} says.
 */
public final class Kubelet {
    private record PlannedExit(Instant time, StoredObject pod) {}

    private final ObjectStore store;
    private final VirtualClock clock;
    private final KubeletPolicy policy;
    private final VgpuAllocator vgpus;
    private final PriorityQueue<PlannedExit> exits = new PriorityQueue<>(Comparator.comparing(PlannedExit::time));

    public Kubelet(ObjectStore store, VirtualClock clock, KubeletPolicy policy) {
        this.store = store;
        this.clock = clock;
        this.policy = policy;
        this.vgpus = new VgpuAllocator(store, policy);
    }

    /** From now on, it sees to each pod that is bound or deleted. */
    public void start() {
        store.stream(Pod.class).forEach(this::resumeAllocation);
        store.observe(event -> {
            StoredObject pod = event.object();
            StoredObject before = event.before();
            if (pod.kind() != Pod.class) {
                return;
            }
            vgpus.observe(pod, event.deleted());
            if (event.deleted() || !pod.occupiesNode()) {
                return;
            }
            if (before == null || before.nodeName().isEmpty()) {
                later(policy.startDelay(pod), pod, this::startPod);
            } else if (pod.isTerminating() && !before.isTerminating()) {
                scheduleStop(pod);
            }
        });
    }

    /** A loaded pod that still waits for its vGPU cards would keep the next pods off its node. */
    private void resumeAllocation(StoredObject pod) {
        vgpus.observe(pod, false);
        if (pod.annotation(VgpuKeys.BIND_PHASE).equals(VgpuKeys.ALLOCATING) && pod.occupiesNode()) {
            later(Duration.ZERO, pod, vgpus::allocate);
        }
    }

    /**
     * Asks the policy when a pod stops or exits. It is for pods that were loaded, and for those that the policy has
     * changed its mind about.
     */
    public void adopt(StoredObject pod) {
        if (pod.isTerminating()) {
            scheduleStop(pod);
        } else if (pod.occupiesNode()) {
            scheduleExit(pod);
        }
    }

    /** Ends a running pod after the delay, in the phase that the policy then gives. */
    public void exitAfter(Duration delay, StoredObject pod) {
        exits.add(new PlannedExit(clock.instant().plus(delay.isNegative() ? Duration.ZERO : delay), pod));
        later(delay, pod, this::exit);
    }

    /** When the run time of the next pod is over. */
    public Optional<Instant> nextExit() {
        while (!exits.isEmpty() && !isAhead(exits.element())) {
            exits.remove();
        }
        return Optional.ofNullable(exits.peek()).map(PlannedExit::time);
    }

    private boolean isAhead(PlannedExit exit) {
        return !exit.time().isBefore(clock.instant())
                && store.latest(exit.pod()).filter(Kubelet::isActive).isPresent();
    }

    private static boolean isActive(StoredObject pod) {
        return !pod.isTerminating() && !pod.isFinished();
    }

    private void startPod(StoredObject pod) {
        if (isActive(pod)) {
            policy.startRetryDelay(pod)
                    .ifPresentOrElse(
                            delay -> later(delay, pod, this::startPod),
                            () -> policy.rejection(pod)
                                    .or(() -> vgpus.allocate(pod))
                                    .ifPresentOrElse(rejection -> reject(pod, rejection), () -> run(pod)));
        }
    }

    private void reject(StoredObject pod, KubeletPolicy.Rejection rejection) {
        patchStatus(
                pod,
                inPhase("Failed")
                        .put("reason", rejection.reason())
                        .put("message", "Pod was rejected: " + rejection.message()));
    }

    private void run(StoredObject pod) {
        ObjectNode status = inPhase("Running");
        if (policy.reportsReadiness()) {
            status.putArray("conditions")
                    .addObject()
                    .put("type", "ContainersReady")
                    .put("status", "True");
        }
        scheduleExit(patchStatus(pod, status));
    }

    private void scheduleExit(StoredObject pod) {
        policy.runTime(pod).ifPresent(runTime -> exitAfter(runTime, pod));
    }

    private void exit(StoredObject pod) {
        if (isActive(pod)) {
            policy.exitPhase(pod).ifPresent(phase -> patchStatus(pod, exited(pod, phase)));
        }
    }

    private void scheduleStop(StoredObject pod) {
        policy.stopDelay(pod).ifPresent(delay -> later(delay, pod, this::stop));
    }

    private void stop(StoredObject pod) {
        if (!pod.isFinished()) {
            patchStatus(pod, inPhase(policy.phaseWhenStopped(pod)));
        }
        later(policy.removalDelay(pod), pod, stopped -> store.remove(Author.KUBELET, stopped));
    }

    /** A new scheduler reads from the containers' statuses how long a pod ran. */
    private ObjectNode exited(StoredObject pod, String phase) {
        ObjectNode status = inPhase(phase);
        status.putArray("containerStatuses")
                .addObject()
                .put("name", pod.text("/spec/containers/0/name"))
                .withObject("/state/terminated")
                .put("finishedAt", WireValues.formatTime(clock.instant()));
        return status;
    }

    private static ObjectNode inPhase(String phase) {
        return Json.object().put("phase", phase);
    }

    private StoredObject patchStatus(StoredObject pod, ObjectNode status) {
        return store.patch(Author.KUBELET, pod, Json.object().set("status", status));
    }

    /** The action gets the pod as it is by then, and does not run if the pod is gone. */
    private void later(Duration delay, StoredObject pod, Consumer<StoredObject> action) {
        clock.after(
                TaskKind.KUBELET,
                delay,
                () -> policy.whenNodeIsUp(
                        pod.nodeName(), () -> store.latest(pod).ifPresent(action)));
    }
}

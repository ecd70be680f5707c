package io.merapi.inmemory.kubelet;

import io.merapi.api.vgpu.VgpuResources;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.Optional;

/**
 * How the pods of an in-memory cluster behave. By default a pod is ready once it is bound, runs for ever, and stops as
 * soon as it is deleted.
 */
public interface KubeletPolicy {
    /** The status reason and message of a pod that a kubelet refuses to run. */
    record Rejection(String reason, String message) {}

    /** The time from a pod's bind to its start. */
    default Duration startDelay(StoredObject pod) {
        return Duration.ZERO;
    }

    /** If present, the pod cannot start yet, and the kubelet asks again after this long. */
    default Optional<Duration> startRetryDelay(StoredObject pod) {
        return Optional.empty();
    }

    default Optional<Rejection> rejection(StoredObject pod) {
        return Optional.empty();
    }

    /** The resource for which the vGPU device plugin hands out cards. */
    default String vgpuResource() {
        return VgpuResources.DEFAULT.number();
    }

    /** Whether a pod that starts also gets the condition ContainersReady. */
    default boolean reportsReadiness() {
        return true;
    }

    /** How much longer a pod runs that has just started or been adopted. Empty means for ever. */
    default Optional<Duration> runTime(StoredObject pod) {
        return Optional.empty();
    }

    /**
     * The phase of a pod whose run time is over. Empty keeps it running, until {@link Kubelet#exitAfter} is called for
     * it.
     */
    default Optional<String> exitPhase(StoredObject pod) {
        return Optional.of("Succeeded");
    }

    /** The time from a pod's deletion until its containers have stopped. Empty means that the pod stays terminating. */
    default Optional<Duration> stopDelay(StoredObject pod) {
        return Optional.of(Duration.ZERO);
    }

    /** The phase of a pod whose containers were stopped by its deletion. */
    default String phaseWhenStopped(StoredObject pod) {
        return "Failed";
    }

    /** The time from a deleted pod's stop until the kubelet removes the object. */
    default Duration removalDelay(StoredObject pod) {
        return Duration.ZERO;
    }

    /** Runs an action of this node's kubelet. For a node that is down, it may keep the action for later, or drop it. */
    default void whenNodeIsUp(String node, Runnable action) {
        action.run();
    }
}

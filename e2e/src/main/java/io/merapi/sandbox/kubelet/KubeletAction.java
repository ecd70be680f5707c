package io.merapi.sandbox.kubelet;

import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Instant;

/** What the fake kubelet does next for one pod. */
sealed interface KubeletAction {
    /** Merge this into the pod's status. */
    record PatchStatus(PodStatus status) implements KubeletAction {}

    /** The containers have stopped, so delete the pod with a grace period of 0. */
    record DeletePod() implements KubeletAction {}

    record WaitUntil(Instant time) implements KubeletAction {}

    /** Do nothing until the pod or its node changes. */
    record WaitForChange() implements KubeletAction {}
}

package io.merapi.sandbox.kubelet;

import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Instant;

/** What a pod needs next from its kubelet. */
sealed interface KubeletAction {
    /** Merge this into the pod's status. */
    record PatchStatus(PodStatus status) implements KubeletAction {}

    /** The containers have stopped: finish the pod's deletion. */
    record DeletePod() implements KubeletAction {}

    record WaitUntil(Instant time) implements KubeletAction {}

    /** Nothing, until the pod changes. */
    record WaitForChange() implements KubeletAction {}
}

package io.merapi.sandbox.kubelet;

import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Instant;

/** What a pod needs next from its kubelet. */
sealed interface Step {
    /** Merge this into the pod's status. */
    record Report(PodStatus status) implements Step {}

    /** The containers have stopped: finish the pod's deletion. */
    record Remove() implements Step {}

    record WaitUntil(Instant time) implements Step {}

    /** Nothing, until the pod changes. */
    record Rest() implements Step {}
}

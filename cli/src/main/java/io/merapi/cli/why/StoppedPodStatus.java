package io.merapi.cli.why;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.PodCauses;
import io.merapi.api.history.VictimStatus;
import io.merapi.api.pod.PartialPod;
import io.merapi.inmemory.store.StoredObject;
import java.util.Optional;

/** Says why a pod that is on a node has ended or is being deleted. */
final class StoppedPodStatus {
    private StoppedPodStatus() {}

    /** Empty for any other pod. */
    static Optional<ExplainedWorkload.ReportedStatus> of(StoredObject pod) {
        if (pod.phase().equals("Succeeded")) {
            return Optional.of(new ExplainedWorkload.ReportedStatus(
                    pod.phase(), false, CauseKind.COMPLETED.wire(), "it succeeded on node " + pod.nodeName()));
        }
        return pod.as(Pod.class).map(PartialPod::of).flatMap(PodCauses::of).map(cause -> {
            if (pod.isFinished()) {
                return new ExplainedWorkload.ReportedStatus(
                        pod.phase(),
                        false,
                        cause.kind() == CauseKind.FAILED
                                ? "PodFailed"
                                : cause.kind().wire(),
                        cause.describe());
            }
            VictimStatus victim = VictimStatus.of(cause);
            return cause.kind() == CauseKind.DELETED
                    ? new ExplainedWorkload.ReportedStatus(
                            "Terminating", false, cause.kind().wire(), "it is being deleted")
                    : new ExplainedWorkload.ReportedStatus("Terminating", false, victim.reason(), victim.message());
        });
    }
}

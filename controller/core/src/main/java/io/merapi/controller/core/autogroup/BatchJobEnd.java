package io.merapi.controller.core.autogroup;

import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.batch.v1.JobCondition;
import io.merapi.api.WireValues;
import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.WorkloadEnd;
import java.util.Comparator;
import java.util.Optional;

/** Reads from a batch/v1 Job's conditions an end that its pods do not show. */
final class BatchJobEnd {
    private BatchJobEnd() {}

    /** Empty for a Job that completes in the ordinary way, which so costs no write. */
    static Optional<WorkloadEnd> of(Job job) {
        if (job.getStatus() == null || job.getStatus().getConditions() == null) {
            return Optional.empty();
        }
        return job.getStatus().getConditions().stream()
                .filter(condition -> "True".equals(condition.getStatus()))
                .flatMap(condition -> kindOf(condition).stream()
                        .map(kind -> new WorkloadEnd(
                                WireValues.timeOrEpoch(condition.getLastTransitionTime()),
                                Cause.of(kind, WireValues.textOr(condition.getMessage(), "")))))
                // A Job can fail while it is suspended.
                .min(Comparator.comparing(end -> end.cause().kind() == CauseKind.SUSPENDED));
    }

    private static Optional<CauseKind> kindOf(JobCondition condition) {
        String reason = WireValues.textOr(condition.getReason(), "");
        return switch (WireValues.textOr(condition.getType(), "")) {
            case "Failed" ->
                Optional.of(reason.equals("DeadlineExceeded") ? CauseKind.DEADLINE_EXCEEDED : CauseKind.FAILED);
            case "Suspended" -> Optional.of(CauseKind.SUSPENDED);
            case "Complete" -> reason.equals("SuccessPolicy") ? Optional.of(CauseKind.COMPLETED) : Optional.empty();
            default -> Optional.empty();
        };
    }
}

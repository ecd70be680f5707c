package io.merapi.controller.core.jobowner;

import io.merapi.controller.core.write.EventContent;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of planning a CronJob, JobFlow or JobTemplate.
 *
 * @param blockers what keeps it from creating a job; each is recorded as an event when it first appears
 * @param requeueAt when to plan again if no event comes first
 */
public record JobOwnerPlan(
        List<JobOwnerAction> actions,
        List<EventContent> blockers,
        @Nullable Instant requeueAt) {
    public static JobOwnerPlan of(List<JobOwnerAction> actions) {
        return new JobOwnerPlan(actions, List.of(), null);
    }
}

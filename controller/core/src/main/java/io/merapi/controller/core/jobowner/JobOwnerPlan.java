package io.merapi.controller.core.jobowner;

import io.merapi.controller.core.write.EventContent;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to do now for an object that makes jobs.
 *
 * @param blockers what holds it up; each is worth an event when it begins
 * @param requeueAt when to plan again if nothing happens meanwhile
 */
public record JobOwnerPlan(
        List<JobOwnerAction> actions,
        List<EventContent> blockers,
        @Nullable Instant requeueAt) {
    public static JobOwnerPlan of(List<JobOwnerAction> actions) {
        return new JobOwnerPlan(actions, List.of(), null);
    }
}

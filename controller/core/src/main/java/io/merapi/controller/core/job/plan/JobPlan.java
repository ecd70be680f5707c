package io.merapi.controller.core.job.plan;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to do for a job now.
 *
 * @param cancelled earlier actions to drop, if they have not been sent
 * @param statusStale whether the stored status is out of date, whether or not it is written yet
 * @param requeueAt when to plan again if nothing happens meanwhile
 */
public record JobPlan(
        List<JobAction> actions,
        List<JobAction> cancelled,
        boolean statusStale,
        @Nullable Instant requeueAt) {}

package io.merapi.controller.core.job.plan;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The result of planning one job.
 *
 * @param cancelled earlier actions to drop, if they have not been sent
 * @param statusStale whether the stored status is out of date, even if its write is not due yet
 * @param requeueAt when to plan again if no event comes first
 */
public record JobPlan(
        List<JobAction> actions,
        List<JobAction> cancelled,
        boolean statusStale,
        @Nullable Instant requeueAt) {}

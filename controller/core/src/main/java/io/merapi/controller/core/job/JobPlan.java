package io.merapi.controller.core.job;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to do for a job now.
 *
 * @param withdrawn earlier actions to drop, if they have not been sent
 * @param statusBehind whether the stored status is out of date, whether or not it is written yet
 * @param wakeAt when to plan again if nothing happens meanwhile
 */
public record JobPlan(
        List<JobAction> actions,
        List<JobAction> withdrawn,
        boolean statusBehind,
        @Nullable Instant wakeAt) {}

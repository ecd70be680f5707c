package io.merapi.controller.core.job;

import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.Notice;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a job goes next. All of it is stored in one write, and pods are deleted only after that.
 *
 * @param cause null while the job is under way, when its circumstances speak for it
 * @param marks whether it marks more pods for removal
 * @param record the new status.controlledResources
 * @param notices the events to record once it is stored
 * @param wakeAt when a timeout or the deadline ends
 */
record Step(
        JobPhase phase,
        @Nullable Cause cause,
        int retryCount,
        int version,
        boolean marks,
        Map<String, String> record,
        List<Notice> notices,
        @Nullable Instant wakeAt) {
    private static final List<String> DECISIONS =
            List.of(TaskCensus.DISPLACED, TaskCensus.AT_FAULT, Timers.KEY, Orders.COMMANDS, Orders.SUSPEND);

    /** Whether it holds a decision that is not stored yet. Creating pods before that could hide its cause. */
    boolean decidesMoreThan(JobStatus stored) {
        return marks || retryCount != stored.retryCount() || version != stored.version() || differs(stored, DECISIONS);
    }

    /** Whether an index may have a new pod once it is stored. */
    boolean liftsMarksOf(JobStatus stored) {
        return differs(stored, List.of(TaskCensus.REMOVING));
    }

    private boolean differs(JobStatus stored, List<String> prefixes) {
        Map<String, String> before = stored.controlledResources();
        return Stream.concat(record.keySet().stream(), before.keySet().stream())
                .anyMatch(key -> !Objects.equals(record.get(key), before.get(key))
                        && prefixes.stream().anyMatch(key::startsWith));
    }
}

package io.merapi.controller.core.job.history;

import io.merapi.api.history.JobHistory;
import io.merapi.controller.core.job.state.StatusReason;
import org.jspecify.annotations.Nullable;

/**
 * The result of the {@link HistoryRecorder}.
 *
 * @param hasNewInterruption whether it records an eviction or a deletion. That is written without delay, because its
 *     cause is deleted with the pod
 * @param stopping the reason to show while the job does not run and its evicted or deleted pods are still there
 */
public record RecordedHistory(
        JobHistory history,
        boolean hasNewInterruption,
        @Nullable StatusReason stopping) {}

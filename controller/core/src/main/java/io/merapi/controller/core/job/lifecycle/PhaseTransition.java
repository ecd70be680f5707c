package io.merapi.controller.core.job.lifecycle;

import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.job.policy.PolicyTimers;
import io.merapi.controller.core.job.state.StatusReason;
import io.merapi.controller.core.job.state.TaskPods;
import io.merapi.controller.core.write.EventContent;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a job goes next. All of it is stored in one write, and pods are deleted only after that.
 *
 * @param reason null while the job is under way, when its circumstances speak for it
 * @param marksPodsForRemoval whether it marks more pods for removal
 * @param controlledResources the new status.controlledResources
 * @param events the events to record once it is stored
 * @param requeueAt when a timeout or the deadline ends
 */
public record PhaseTransition(
        JobPhase phase,
        @Nullable StatusReason reason,
        int retryCount,
        int version,
        boolean marksPodsForRemoval,
        Map<String, String> controlledResources,
        List<EventContent> events,
        @Nullable Instant requeueAt) {
    private static final List<String> DECISIONS = List.of(
            TaskPods.DISRUPTED, TaskPods.AT_FAULT, PolicyTimers.KEY, UserCommands.COMMANDS, UserCommands.SUSPEND);

    /** Whether it holds a decision that is not stored yet. Creating pods before that could hide its cause. */
    public boolean hasDecisionNotIn(JobStatus stored) {
        return marksPodsForRemoval
                || retryCount != stored.retryCount()
                || version != stored.version()
                || differs(stored, DECISIONS);
    }

    /** Whether an index may have a new pod once it is stored. */
    public boolean changesRemovalMarksOf(JobStatus stored) {
        return differs(stored, List.of(TaskPods.REMOVING));
    }

    private boolean differs(JobStatus stored, List<String> prefixes) {
        Map<String, String> before = stored.controlledResources();
        return Stream.concat(controlledResources.keySet().stream(), before.keySet().stream())
                .anyMatch(key -> !Objects.equals(controlledResources.get(key), before.get(key))
                        && prefixes.stream().anyMatch(key::startsWith));
    }
}

package io.merapi.controller.core.job.lifecycle;

import io.merapi.api.Keys;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.job.policy.PolicyTimers;
import io.merapi.controller.core.job.policy.TriggeredAction;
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
 * The result of the {@link JobStateMachine}. All of it is stored in one status write, and pods are deleted only after
 * that.
 *
 * @param reason null for a job that is proceeding normally, whose reason is selected later
 * @param triggered the policies' actions that it carries out
 * @param marksPodsForRemoval whether it marks pods that the stored status does not
 * @param controlledResources the new status.controlledResources
 * @param events the events to record once it is stored
 * @param requeueAt when a policy's timeout or the job's deadline ends
 */
public record PhaseTransition(
        JobPhase phase,
        @Nullable StatusReason reason,
        List<TriggeredAction> triggered,
        int retryCount,
        int version,
        boolean marksPodsForRemoval,
        Map<String, String> controlledResources,
        List<EventContent> events,
        @Nullable Instant requeueAt) {
    private static final List<String> DECISIONS = List.of(
            TaskPods.DISRUPTED,
            TaskPods.AT_FAULT,
            SpecEdit.REPLACING,
            PolicyTimers.KEY,
            UserCommands.COMMANDS,
            UserCommands.SUSPEND,
            Keys.RETRY);

    /**
     * Whether it has a decision, such as a restart, that the stored status lacks. A pod created before that is stored
     * could erase the evidence for it.
     */
    public boolean hasDecisionNotIn(JobStatus stored) {
        return marksPodsForRemoval
                || retryCount != stored.retryCount()
                || version != stored.version()
                || differs(stored, DECISIONS);
    }

    /**
     * Whether it changes which pod indexes are marked for removal. An index can have a new pod only once its mark is
     * cleared in the stored status.
     */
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

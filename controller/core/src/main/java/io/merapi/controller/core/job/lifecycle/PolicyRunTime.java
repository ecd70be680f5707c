package io.merapi.controller.core.job.lifecycle;

import static io.merapi.controller.core.job.state.JobPhases.isActive;

import io.merapi.api.Keys;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.api.runlimit.RunTimeRecord.Stage;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * A job's running time under a QueuePolicy. The scheduler counts it on the PodGroup. The job's status keeps a copy,
 * because a suspension deletes the PodGroup, and must not reset the time.
 */
public final class PolicyRunTime {
    private PolicyRunTime() {}

    /** The reason to show, if the scheduler has found the job at this stage. */
    public static Optional<StatusReason> reasonAt(Stage stage, JobSnapshot snapshot) {
        return ofGroup(snapshot)
                .filter(record -> record.stage() == stage)
                .map(record -> StatusReason.withWarning(stage.wire(), record.message()));
    }

    /** Empty unless the job has started under a policy that limits it. */
    static Optional<RunTimeRecord> latest(JobSnapshot snapshot) {
        Optional<RunTimeRecord> ofGroup = isActive(snapshot.phase()) ? ofGroup(snapshot) : Optional.empty();
        return ofGroup.or(() -> Optional.ofNullable(RunTimeRecord.fromAnnotation(
                snapshot.status().controlledResources().get(Keys.RUN_TIME))));
    }

    /** The copy has no stage, since the limit may be raised before the job's next PodGroup is created from it. */
    static void writeTo(Map<String, String> controlledResources, JobSnapshot snapshot, JobPhase phase, Instant now) {
        // A job that is retried has the whole time again, as a new one would.
        if (snapshot.phase().isFinal() && isActive(phase)) {
            controlledResources.remove(Keys.RUN_TIME);
            return;
        }
        latest(snapshot)
                .map(record -> (isActive(phase) ? record : record.stopped(now)).withStage(Stage.WITHIN_LIMIT))
                .ifPresent(record -> controlledResources.put(Keys.RUN_TIME, record.toAnnotation()));
    }

    private static Optional<RunTimeRecord> ofGroup(JobSnapshot snapshot) {
        return Optional.ofNullable(snapshot.group()).map(PodGroupStateFacts::runTime);
    }
}

package io.merapi.api.batch;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import java.util.Set;

/**
 * Says whether a job is past the time in which its {@link SchedulingFields} may be edited. Admission and the controller
 * must agree on that. Both go by the stored status, whose writes the API server orders with the edits.
 */
public final class JobProgress {
    /** In status.controlledResources: when the job first ran. */
    public static final String STARTED_AT = "merapi.io/started-at";

    /** In status.controlledResources, followed by a task's name: the indexes whose pods have a result. */
    public static final String FINISHED = "merapi.io/finished.";

    private static final Set<JobPhase> POSSIBLE_BEFORE_START =
            Set.of(JobPhase.PENDING, JobPhase.RESTARTING, JobPhase.ABORTING, JobPhase.ABORTED);

    private JobProgress() {}

    /** Whether a pod of the job runs or has run, or the job has ended. */
    public static boolean hasStarted(JobStatus status) {
        String phase = status.state() == null ? null : status.state().phase();
        return !POSSIBLE_BEFORE_START.contains(JobPhase.of(phase).orElse(JobPhase.PENDING))
                || status.running() > 0
                || status.succeeded() > 0
                || status.failed() > 0
                || status.conditions().stream()
                        .anyMatch(condition -> JobPhase.RUNNING.wire().equals(condition.status()))
                || status.controlledResources().keySet().stream()
                        .anyMatch(
                                key -> key.equals(STARTED_AT) || key.equals(Keys.RUN_TIME) || key.startsWith(FINISHED));
    }

    /** The same for a whole job. A status that cannot be read counts as started. */
    public static boolean hasStarted(JsonNode job) {
        try {
            return job.hasNonNull("status") && hasStarted(Json.MAPPER.convertValue(job.get("status"), JobStatus.class));
        } catch (IllegalArgumentException unreadable) {
            return true;
        }
    }
}

package io.merapi.controller.core.job.state;

import io.merapi.api.batch.JobPhase;

/** Classifies a job's phases. */
public final class JobPhases {
    private JobPhases() {}

    /** Whether a job in this phase should have its pods and its PodGroup. */
    public static boolean isActive(JobPhase phase) {
        return switch (phase) {
            case PENDING, RUNNING, RESTARTING -> true;
            case COMPLETING, COMPLETED, ABORTING, ABORTED, TERMINATING, TERMINATED, FAILED -> false;
        };
    }

    /** Whether a job in this phase can be resumed. */
    public static boolean isSuspended(JobPhase phase) {
        return phase == JobPhase.ABORTING || phase == JobPhase.ABORTED;
    }
}

package io.merapi.controller.core.job;

import io.merapi.api.batch.JobEvent;
import java.time.Instant;
import java.util.List;

/**
 * Something that a policy can react to.
 *
 * @param task empty if it befell the whole job
 * @param index that of the pod that it befell, or that completed it
 */
record Incident(JobEvent event, String task, int index, List<Integer> exitCodes, Instant at) {
    boolean isOfOnePod() {
        return event == JobEvent.POD_FAILED || event == JobEvent.POD_EVICTED || event == JobEvent.POD_PENDING;
    }

    boolean isResult() {
        return event == JobEvent.POD_FAILED || event == JobEvent.TASK_COMPLETED;
    }

    String describe(String job) {
        String pod = "pod " + PodFact.name(job, task, index);
        return switch (event) {
            case POD_FAILED -> pod + " failed" + Cause.exit(exitCodes);
            case POD_EVICTED ->
                pod + (exitCodes.isEmpty() ? " was deleted before it ended" : " was evicted" + Cause.exit(exitCodes));
            case POD_PENDING -> pod + " stayed pending for too long";
            case TASK_COMPLETED -> "task \"" + task + "\" completed";
            case TASK_FAILED -> "the containers of task \"" + task + "\" restarted too often";
            default -> "part of the gang runs, and the rest cannot be placed";
        };
    }
}

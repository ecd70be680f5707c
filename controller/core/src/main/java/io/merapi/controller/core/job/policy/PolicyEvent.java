package io.merapi.controller.core.job.policy;

import io.merapi.api.batch.JobEvent;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.state.StatusReason;
import java.time.Instant;
import java.util.List;

/**
 * One occurrence of an event that a lifecycle policy can match, such as PodFailed.
 *
 * @param task empty for an event of the whole job
 * @param index the index of the pod that caused it
 */
public record PolicyEvent(JobEvent type, String task, int index, List<Integer> exitCodes, Instant at) {
    public boolean isOfOnePod() {
        return type == JobEvent.POD_FAILED || type == JobEvent.POD_EVICTED || type == JobEvent.POD_PENDING;
    }

    public boolean isPodStop() {
        return type == JobEvent.POD_FAILED || type == JobEvent.POD_EVICTED;
    }

    boolean isResult() {
        return type == JobEvent.POD_FAILED || type == JobEvent.TASK_COMPLETED;
    }

    public String describe(String job) {
        String pod = "pod " + JobPodFacts.name(job, task, index);
        return switch (type) {
            case POD_FAILED -> pod + " failed" + StatusReason.exitCodeText(exitCodes);
            case POD_EVICTED ->
                pod
                        + (exitCodes.isEmpty()
                                ? " was deleted before it ended"
                                : " was evicted" + StatusReason.exitCodeText(exitCodes));
            case POD_PENDING -> pod + " stayed pending for too long";
            case TASK_COMPLETED -> "task \"" + task + "\" completed";
            case TASK_FAILED -> "the containers of task \"" + task + "\" restarted too often";
            default -> "part of the gang runs, and the rest cannot be placed";
        };
    }
}

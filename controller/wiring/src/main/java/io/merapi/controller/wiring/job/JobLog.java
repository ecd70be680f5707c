package io.merapi.controller.wiring.job;

import io.merapi.api.ObjectRef;
import io.merapi.api.batch.JobPhase;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.write.EventContent;

/**
 * The log lines by which an operator follows one job. Each is written only once the API server has accepted what it
 * reports.
 */
final class JobLog {
    static final ObjectLog LOG = ObjectLog.of(JobLog.class, "Job");

    private JobLog() {}

    /** Logs the policy or Command that the write executes, such as a restart, and then the new phase. */
    static void statusWritten(ObjectRef job, JobAction.WriteStatus write) {
        JobPhase phase = write.enteredPhase();
        String detail = write.patch().at("/state/message").asText("");
        for (EventContent event : write.events()) {
            if (phase != null && event.reason().equals(phase.wire())) {
                // The patch lacks a message that has not changed, and the event of the phase always has it.
                detail = event.message();
            } else if (!event.warning()) {
                LOG.info(job, event.message());
            }
        }
        if (phase != null) {
            LOG.info(job, "entered phase " + phase.wire() + (detail.isEmpty() ? "" : ": " + detail));
        }
    }

    static void forceDeleted(ObjectRef job, JobAction.ForceDeletePod deletion) {
        LOG.info(job, deletion.event().message());
    }
}

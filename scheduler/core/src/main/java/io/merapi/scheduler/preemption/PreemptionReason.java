package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNull;

import io.merapi.api.pod.EvictionMessage;
import io.merapi.scheduler.cache.Gang;

/** Why a gang may be evicted for another. Victims with an earlier reason are preferred. */
public enum PreemptionReason {
    OVERRUN,
    NODE_RESERVATION,
    QUEUE_SHARE,
    REVOCABLE,
    PRIORITY,
    JOB_SHARE;

    /** The message for the victims' DisruptionTarget condition. {@link EvictionMessage} reads the preemptor back. */
    public String explain(Gang preemptor, Gang victim) {
        String gang = EvictionMessage.nameOfPreemptor(
                preemptor.workload().toString(), preemptor.namespace(), victim.namespace());
        return switch (this) {
            case OVERRUN ->
                "evicted for " + gang + ": its job ran past its runningEstimate in room that was reserved for that job";
            case NODE_RESERVATION ->
                "evicted for " + gang + ": a NodeReservation books its nodes for queue \""
                        + requireNonNull(preemptor.queue()).name() + "\"";
            case QUEUE_SHARE ->
                "reclaimed for " + gang + ": queue \""
                        + requireNonNull(preemptor.queue()).name() + "\" takes back its share";
            case REVOCABLE -> "preempted by " + gang + ", since it agreed to give way";
            case PRIORITY -> "preempted by " + gang + ", which has a higher priority";
            case JOB_SHARE -> "preempted by " + gang + ", which has a smaller share of the cluster";
        };
    }
}

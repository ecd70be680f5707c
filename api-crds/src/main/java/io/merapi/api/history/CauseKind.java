package io.merapi.api.history;

import io.merapi.api.WireEnum;

/** Why a run ended or a pod stopped, as one word. Stored histories depend on the spelling. */
public enum CauseKind implements WireEnum {
    COMPLETED("Completed"),
    /** A pod failed by itself, or too few succeeded. A policy may have restarted the job afterwards. */
    FAILED("Failed"),
    PREEMPTED("Preempted"),
    /** Evicted so that another queue gets its share back. */
    RECLAIMED("Reclaimed"),
    /** Evicted for anything else, such as a reservation, a drain or pressure on the node. */
    EVICTED("Evicted"),
    NODE_LOST("NodeLost"),
    /** Someone deleted a pod without an eviction. */
    DELETED("Deleted"),
    SUSPENDED("Suspended"),
    /** By a command, or by a policy for another event than a pod's failure or eviction. */
    RESTARTED("Restarted"),
    /** A job that had ended was retried. It ends no run, and tells when the next wait began. */
    RETRIED("Retried"),
    CANCELLED("Cancelled"),
    /** Ended by the action TerminateJob, of a command or a policy. */
    TERMINATED("Terminated"),
    DEADLINE_EXCEEDED("DeadlineExceeded"),
    /** No pod was left running, and the remaining ones had yet to start. */
    WAITING("Waiting"),
    UNKNOWN("Unknown");

    private final String wire;

    CauseKind(String wire) {
        this.wire = wire;
    }

    @Override
    public String wire() {
        return wire;
    }

    /** Whether the cluster stopped the work, and not the job itself or its owner. */
    public boolean isDisruption() {
        return this == PREEMPTED || this == RECLAIMED || this == EVICTED || this == NODE_LOST;
    }
}

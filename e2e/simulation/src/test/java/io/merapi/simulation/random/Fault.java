package io.merapi.simulation.random;

/** What can go wrong, each with its highest probability for one request, one watch event or one turn of the actors. */
public enum Fault {
    SLOW_REQUEST(0.1),
    /** The request takes effect after its sender has given up on it, or has lost the lead. */
    LATE_REQUEST(0.03),
    DROPPED_REQUEST(0.1),
    LOST_REPLY(0.1),
    CONFLICT(0.2),
    REFUSED_BIND(0.4),
    CRASH(0.02),
    LATE_EVENT(0.1),
    REPEATED_EVENT(0.1),
    RELIST(0.05),
    POD_FAILS(0.2),
    /** The kubelet rejects a pod for something in the pod's own spec. */
    POD_FORBIDDEN(0.03),
    POD_DELETED(0.2),
    /** The group-name annotation of a bound pod is changed. */
    POD_REGROUPED(0.15),
    GROUP_DELETED(0.1),
    GROUP_EDITED(0.1),
    JOB_RECREATED(0.1),
    JOB_SCALED(0.1),
    /** A job is suspended, and a copy of it submitted. */
    JOB_SUSPENDED(0.06),
    JOB_COMMANDED(0.1),
    NODE_VANISHES(0.1),
    NODE_SHRINKS(0.1),
    NODE_DIES(0.05),
    NODE_REJECTS(0.04),
    NODE_DRAINED(0.06),
    QUEUE_EDITED(0.2),
    QUEUE_RECREATED(0.05),
    QUOTA_EDITED(0.1),
    PRIORITY_CLASS_REMADE(0.1),
    RECONFIGURED(0.1),
    LEADER_CHANGES(0.2),
    /** Another scheduler binds a pod to a node that was free a moment ago. */
    FOREIGN_BIND(0.3);

    final double maxRate;

    Fault(double maxRate) {
        this.maxRate = maxRate;
    }
}

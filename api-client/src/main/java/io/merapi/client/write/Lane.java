package io.merapi.client.write;

/** The priority classes of writes, most urgent first. */
public enum Lane {
    /** Writes that make work start or stop: enqueueing, binds, evictions, and the creation and deletion of pods. */
    DECISIONS,
    /** The status of PodGroups and queues, and a job's new phase, result or problem. */
    STATUS,
    /** The conditions that say why a pod is not scheduled. */
    POD_CONDITIONS,
    /** Status that only reports normal progress, such as pod counts, and is soon out of date. */
    PROGRESS,
    /** Kubernetes events, and the usage records, which are sent again if need be. These are the only writes that may be dropped. */
    EVENTS;

    /** Whether the lane's writes are deferred during a burst of urgent ones. See {@link WriteBurstDetector}. */
    boolean yieldsToBursts() {
        return this == PROGRESS || this == EVENTS;
    }
}

package io.merapi.client.write;

/** Kinds of write, most urgent first. */
public enum Lane {
    /** What makes work start or stop: admissions, binds, and the creation and deletion of pods. */
    DECISIONS,
    STATUS,
    POD_CONDITIONS,
    /** Status that only says that all is going well, and is soon out of date. */
    PROGRESS,
    /** The only writes that may be dropped. */
    EVENTS;

    /** Whether it waits for a {@link WriteBurstDetector} to pass. */
    boolean yieldsToBursts() {
        return this == PROGRESS || this == EVENTS;
    }
}

package io.merapi.client;

/** Kinds of write, most urgent first. */
public enum Lane {
    /** What makes work start or stop: admissions, binds, and the creation and deletion of pods. */
    DECISIONS,
    STATUS,
    POD_CONDITIONS,
    /** The only writes that may be dropped. */
    EVENTS
}

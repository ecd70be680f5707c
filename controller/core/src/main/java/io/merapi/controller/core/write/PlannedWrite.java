package io.merapi.controller.core.write;

/** A write that a planner asks for. */
public interface PlannedWrite {
    /** Identifies the object that is written. Only one write for each key is pending at a time. */
    String key();

    /**
     * Writes with the same back-off key are likely to fail alike, such as the pods of one task, so they back off
     * together.
     */
    default String backoffKey() {
        return key();
    }
}

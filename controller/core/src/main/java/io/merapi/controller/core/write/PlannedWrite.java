package io.merapi.controller.core.write;

/** A write that a planner asks for. */
public interface PlannedWrite {
    /** What it writes. One change to a key is under way at a time. */
    String key();

    /** Changes with one subject are likely to be refused alike, so they back off together. */
    default String backoffKey() {
        return key();
    }
}

package io.merapi.controller.wiring.write;

import io.merapi.client.write.Write;
import io.merapi.client.write.Writer;
import io.merapi.controller.core.write.PlannedWrite;

/**
 * Where the controller's writes are queued. In production that is the {@link Writer}; a test can hold or refuse single
 * writes.
 */
public interface WriteSink {
    /** {@code action} is what the planner asked for, and {@code write} the request that does it. */
    void submit(PlannedWrite action, Write write);

    void submitEvent(Write event);

    /** Drops the write with this {@link Write#key}. Returns false if it has been sent already. */
    boolean cancel(String key);

    static WriteSink of(Writer writer) {
        return new WriteSink() {
            @Override
            public void submit(PlannedWrite action, Write write) {
                writer.submit(write);
            }

            @Override
            public void submitEvent(Write event) {
                writer.submit(event);
            }

            @Override
            public boolean cancel(String key) {
                return writer.cancel(key);
            }
        };
    }
}

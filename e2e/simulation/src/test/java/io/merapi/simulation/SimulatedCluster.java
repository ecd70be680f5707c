package io.merapi.simulation;

import java.time.Duration;
import java.util.function.Consumer;

/** What all parts of one simulation share. */
record SimulatedCluster(
        Timeline clock, SeededRandom random, RecordedObjects store, Server server, QueueChargeRecord charges) {

    static SimulatedCluster of(long seed) {
        var time = new Timeline();
        var random = new SeededRandom(seed);
        var recordedObjects = new RecordedObjects(time);
        return new SimulatedCluster(
                time, random, recordedObjects, new Server(recordedObjects, time, random), new QueueChargeRecord());
    }

    /** Acts on the object as it is by then, unless it has gone. */
    void later(Duration delay, ObjectView object, Consumer<ObjectView> action) {
        clock.after(delay, () -> store.latest(object).ifPresent(action));
    }
}

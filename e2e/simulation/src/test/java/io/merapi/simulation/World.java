package io.merapi.simulation;

import java.time.Duration;
import java.util.function.Consumer;

/** What all parts of one simulation share. */
record World(Timeline time, Dice dice, Store store, Server server, Charges charges) {

    static World of(long seed) {
        var time = new Timeline();
        var dice = new Dice(seed);
        var store = new Store(time);
        return new World(time, dice, store, new Server(store, time, dice), new Charges());
    }

    /** Acts on the object as it is by then, unless it has gone. */
    void later(Duration delay, Stored object, Consumer<Stored> action) {
        time.after(delay, () -> store.latest(object).ifPresent(action));
    }
}

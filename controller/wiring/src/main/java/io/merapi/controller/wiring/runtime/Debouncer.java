package io.merapi.controller.wiring.runtime;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Turns a burst of events about one key into one call. A plan reads all the pods of its key, so the delay grows with
 * their number: 20 ms, and 20 ms more for each 1,000 pods. Planning then takes the same small share of a core for a job
 * of any size.
 */
public final class Debouncer<K> {
    private static final Duration DELAY = Duration.ofMillis(20);
    private static final Duration DELAY_PER_POD = Duration.ofNanos(20_000);

    private final ControllerClock tasks;
    private final Consumer<K> target;
    private final Set<K> scheduled = ConcurrentHashMap.newKeySet();

    public Debouncer(ControllerClock tasks, Consumer<K> target) {
        this.tasks = tasks;
        this.target = target;
    }

    /** Does nothing if a call for this key is already scheduled. */
    public void schedule(K key, int pods) {
        if (scheduled.add(key)) {
            tasks.debounce(DELAY.plus(DELAY_PER_POD.multipliedBy(pods)), () -> {
                scheduled.remove(key);
                target.accept(key);
            });
        }
    }
}

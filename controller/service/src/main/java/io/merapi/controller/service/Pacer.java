package io.merapi.controller.service;

import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Gathers a burst of news about one key into one call. A plan passes over all the pods of its key, so the pause grows with
 * their number, and planning takes the same small share of a core for a job of any size.
 */
final class Pacer<K> {
    private static final Duration PAUSE = Duration.ofMillis(20);
    private static final Duration PAUSE_PER_POD = Duration.ofNanos(20_000);

    private final Outbox outbox;
    private final Consumer<K> target;
    private final Set<K> waiting = ConcurrentHashMap.newKeySet();

    Pacer(Outbox outbox, Consumer<K> target) {
        this.outbox = outbox;
        this.target = target;
    }

    void soon(K key, int pods) {
        if (waiting.add(key)) {
            outbox.after(PAUSE.plus(PAUSE_PER_POD.multipliedBy(pods)), () -> {
                waiting.remove(key);
                target.accept(key);
            });
        }
    }
}

package io.merapi.scheduler.service;

import io.merapi.scheduler.facts.Change;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The changes that the deciding thread has yet to see, in order of arrival. */
final class Inbox {
    private final BlockingQueue<Change> changes = new LinkedBlockingQueue<>();

    void add(Change change) {
        changes.add(change);
    }

    /** All that has arrived. If nothing has, waits for the first change, but no longer than the limit. */
    List<Change> take(@Nullable Duration limit) throws InterruptedException {
        Change first = limit == null ? changes.take() : changes.poll(limit.toNanos(), TimeUnit.NANOSECONDS);
        List<Change> burst = new ArrayList<>();
        if (first != null) {
            burst.add(first);
            changes.drainTo(burst);
        }
        return burst;
    }
}

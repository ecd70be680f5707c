package io.merapi.scheduler.wiring;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Times;
import io.merapi.scheduler.facts.Change;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The changes that the deciding thread has yet to see, in order of arrival. Until that thread begins, only the latest of each object
 * is kept, so a standby holds the cluster as it is, and takes over as a new process would but without listing it.
 */
final class ChangeQueue {
    private final BlockingQueue<Change> changes = new LinkedBlockingQueue<>();
    private @Nullable Map<String, Change> latest = new LinkedHashMap<>();

    /** For what is about no object, and supersedes the last of its type. */
    void add(Change change) {
        put(change.getClass().getName(), change);
    }

    synchronized void put(String uid, Change change) {
        if (latest == null) {
            changes.add(change);
        } else {
            latest.put(uid, change);
        }
    }

    synchronized void remove(String uid, Change gone) {
        if (latest == null) {
            changes.add(gone);
        } else {
            latest.remove(uid);
        }
    }

    synchronized void open() {
        changes.addAll(requireNonNull(latest).values());
        latest = null;
    }

    /** All that has arrived. If nothing has, waits for the first change, but no longer than the limit. */
    List<Change> take(@Nullable Duration limit) throws InterruptedException {
        Change first = limit == null ? changes.take() : changes.poll(Times.nanos(limit), TimeUnit.NANOSECONDS);
        return first == null ? List.of() : drainInto(new ArrayList<>(List.of(first)));
    }

    /** All that has arrived, without waiting. */
    List<Change> takeAll() {
        return drainInto(new ArrayList<>());
    }

    boolean isEmpty() {
        return changes.isEmpty();
    }

    private List<Change> drainInto(List<Change> burst) {
        changes.drainTo(burst);
        return burst;
    }
}

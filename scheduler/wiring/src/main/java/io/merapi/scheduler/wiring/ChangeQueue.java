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
 * The changes that wait for the next scheduling cycle, in order of arrival.
 *
 * <p>Until {@link #open} is called, it keeps only the latest change of each object. So a standby holds the current
 * state of the cluster in bounded memory, and takes over as a new process would, but without listing anything.
 */
final class ChangeQueue {
    private final BlockingQueue<Change> changes = new LinkedBlockingQueue<>();
    private @Nullable Map<String, Change> latest = new LinkedHashMap<>();

    /**
     * Adds a change that is not about a watched object. In a standby, it replaces the last change of the same type.
     */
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

    synchronized void remove(String uid, Change deletion) {
        if (latest == null) {
            changes.add(deletion);
        } else {
            latest.remove(uid);
        }
    }

    synchronized void open() {
        changes.addAll(requireNonNull(latest).values());
        latest = null;
    }

    /** Takes all changes. If there are none, waits for the first, but no longer than a limit that is not null. */
    List<Change> take(@Nullable Duration limit) throws InterruptedException {
        Change first = limit == null ? changes.take() : changes.poll(Times.nanos(limit), TimeUnit.NANOSECONDS);
        return first == null ? List.of() : drainInto(new ArrayList<>(List.of(first)));
    }

    /** Takes all changes, without waiting. */
    List<Change> takeAll() {
        return drainInto(new ArrayList<>());
    }

    private List<Change> drainInto(List<Change> taken) {
        changes.drainTo(taken);
        return taken;
    }
}

package io.merapi.scheduler.status;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.QueueCache;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Writes each queue's status.allocated, at most once a second. */
public final class QueueStatusUpdater {
    private static final Duration MIN_INTERVAL = Duration.ofSeconds(1);

    private final ClusterCache cache;
    private final QueueWarningEvents warnings;
    private final Set<QueueInfo> due = new LinkedHashSet<>();

    public QueueStatusUpdater(ClusterCache cache) {
        this.cache = cache;
        this.warnings = new QueueWarningEvents(cache);
    }

    public void report(CurrentCycle cycle) {
        QueueCache queues = cache.queues();
        List<QueueInfo> dirty = queues.takeDirty();
        if (!dirty.isEmpty()) {
            due.addAll(dirty);
            Optional.ofNullable(queues.named(Keys.ROOT_QUEUE)).ifPresent(due::add);
        }
        due.removeIf(queue -> !queue.equals(queues.named(queue.name())) || report(queue, cycle));
        warnings.report(dirty, cycle);
    }

    /** When the first write that had to wait can be sent. */
    public Optional<Instant> next() {
        return due.stream()
                .map(queue -> queue.statusWrites().nextWrite(MIN_INTERVAL))
                .min(Comparator.naturalOrder());
    }

    private boolean report(QueueInfo queue, CurrentCycle cycle) {
        Map<String, Long> allocated =
                new TreeMap<>(Map.of(Quantities.CPU, 0L, Quantities.MEMORY, 0L, Quantities.PODS, 0L));
        allocated.putAll(cache.resources().toMap(cache.queues().allocated(queue)));
        Map<String, Long> before = requireNonNullElse(queue.statusWrites().expected(), Map.of());
        if (allocated.equals(before)) {
            return true;
        }
        if (queue.statusWrites().nextWrite(MIN_INTERVAL).isAfter(cycle.now())) {
            return false;
        }
        var dropped = new TreeSet<>(before.keySet());
        dropped.addAll(queue.facts().allocated().keySet());
        dropped.removeAll(allocated.keySet());
        queue.statusWrites().sent(allocated, cycle.now());
        cycle.add(new Effect.UpdateQueueStatus(queue.facts().ref(), allocated, dropped));
        return true;
    }
}

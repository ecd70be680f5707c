package io.merapi.scheduler.hold;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.hold.CapacityHold.Cause;
import io.merapi.scheduler.queueing.SchedulingQueue;
import java.time.Instant;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every {@link CapacityHold}, and the rule that they share: a hold lasts only until its end. A feature that keeps
 * capacity calls {@link #keep} each time that it reconciles the gang, and releases the capacity when that returns
 * false. The package holdlimit ends holds sooner if they would idle too much.
 */
public final class HoldRegistry implements RequeueHooks {
    private final ClusterCache cache;
    private final SchedulingQueue schedulingQueue;
    private final Map<Cause, Map<Gang, CapacityHold>> byCause = new EnumMap<>(Cause.class);
    private final NavigableMap<Instant, Set<CapacityHold>> byEnd = new TreeMap<>();

    public HoldRegistry(ClusterCache cache, SchedulingQueue schedulingQueue) {
        this.cache = cache;
        this.schedulingQueue = schedulingQueue;
    }

    /** Replaces the gang's hold of that cause. Returns false if its end has come, and then the gang has none. */
    public boolean keep(CapacityHold hold) {
        release(hold.gang(), hold.cause());
        if (!hold.end().isAfter(cache.now())) {
            return false;
        }
        ofCause(hold.cause()).put(hold.gang(), hold);
        byEnd.computeIfAbsent(hold.end(), _ -> new LinkedHashSet<>()).add(hold);
        return true;
    }

    /**
     * The same for a hold that consists of assignments. Returns false if the gang has no queue, or {@code end} is null.
     */
    public boolean keep(Gang gang, Cause cause, @Nullable Instant end) {
        QueueInfo queue = gang.queue();
        if (queue == null || end == null) {
            release(gang, cause);
            return false;
        }
        return keep(CapacityHold.ofAssignments(cause, gang, queue, end));
    }

    public void release(Gang gang, Cause cause) {
        CapacityHold hold = ofCause(cause).remove(gang);
        if (hold != null) {
            byEnd.computeIfPresent(
                    hold.end(),
                    (_, holdRegistry) -> holdRegistry.remove(hold) && holdRegistry.isEmpty() ? null : holdRegistry);
        }
    }

    public Collection<CapacityHold> of(Cause cause) {
        return ofCause(cause).values();
    }

    public Stream<CapacityHold> all() {
        return byCause.values().stream().flatMap(holdRegistry -> holdRegistry.values().stream());
    }

    /** Has the gangs reconciled whose holds have come to their end. */
    @Override
    public void beforeEvents(CurrentCycle cycle) {
        while (!byEnd.isEmpty() && !byEnd.firstKey().isAfter(cache.now())) {
            byEnd.pollFirstEntry().getValue().forEach(hold -> cache.gangs().markDirty(hold.gang()));
        }
    }

    /** Asks for a cycle at the next end of a hold. While no gang waits, that can be left until some other cycle. */
    @Override
    public void cycleEnded(CurrentCycle cycle) {
        if (!byEnd.isEmpty() && !schedulingQueue.all().isEmpty()) {
            cycle.wakeBy(byEnd.firstKey());
        }
    }

    private Map<Gang, CapacityHold> ofCause(Cause cause) {
        return byCause.computeIfAbsent(cause, _ -> new LinkedHashMap<>());
    }
}

package io.merapi.scheduler.hold;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.feature.CycleState;
import io.merapi.scheduler.feature.Feature;
import io.merapi.scheduler.hold.CapacityHold.Cause;
import io.merapi.scheduler.holdlimit.HoldLimitAction;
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
 * Every {@link CapacityHold}, and the rule that they share: a hold lasts only until its end. A feature that keeps capacity states its
 * hold with {@link #keep} each time that it looks at the gang, and gives the capacity back when the answer is no. {@link HoldLimitAction}
 * ends holds sooner if they would idle too much.
 */
public final class HoldRegistry implements Feature {
    private final ClusterCache cache;
    private final SchedulingQueue schedulingQueue;
    private final Map<Cause, Map<Gang, CapacityHold>> byCause = new EnumMap<>(Cause.class);
    private final NavigableMap<Instant, Set<CapacityHold>> byEnd = new TreeMap<>();

    public HoldRegistry(ClusterCache cache, SchedulingQueue schedulingQueue) {
        this.cache = cache;
        this.schedulingQueue = schedulingQueue;
    }

    /** Replaces the gang's hold of that cause. False if its end has come, and then the gang has none. */
    public boolean keep(CapacityHold hold) {
        release(hold.gang(), hold.cause());
        if (!hold.end().isAfter(cache.now())) {
            return false;
        }
        ofCause(hold.cause()).put(hold.gang(), hold);
        byEnd.computeIfAbsent(hold.end(), _ -> new LinkedHashSet<>()).add(hold);
        return true;
    }

    /** The same for a hold of seats. A gang that has no queue, or no end for it, can have none. */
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

    /** Has the gangs reviewed whose holds have come to their end. */
    @Override
    public void beforeEvents(CycleState cycle) {
        while (!byEnd.isEmpty() && !byEnd.firstKey().isAfter(cache.now())) {
            byEnd.pollFirstEntry().getValue().forEach(hold -> cache.gangs().markDirty(hold.gang()));
        }
    }

    /** While nobody waits, an end can be left until the next decision. */
    @Override
    public void cycleEnded(CycleState cycle) {
        if (!byEnd.isEmpty() && !schedulingQueue.all().isEmpty()) {
            cycle.wakeBy(byEnd.firstKey());
        }
    }

    private Map<Gang, CapacityHold> ofCause(Cause cause) {
        return byCause.computeIfAbsent(cause, _ -> new LinkedHashMap<>());
    }
}

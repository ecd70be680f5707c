package io.merapi.scheduler.decide;

import io.merapi.scheduler.model.CapacityHold;
import io.merapi.scheduler.model.CapacityHold.Cause;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.QueueAccount;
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
 * hold with {@link #keep} each time that it looks at the gang, and gives the capacity back when the answer is no. {@link HoldLimits}
 * ends holds sooner if they would idle too much.
 */
final class Holds {
    private final Cluster cluster;
    private final Lines lines;
    private final Map<Cause, Map<Gang, CapacityHold>> byCause = new EnumMap<>(Cause.class);
    private final NavigableMap<Instant, Set<CapacityHold>> byEnd = new TreeMap<>();

    Holds(Cluster cluster, Lines lines) {
        this.cluster = cluster;
        this.lines = lines;
    }

    /** Replaces the gang's hold of that cause. False if its end has come, and then the gang has none. */
    boolean keep(CapacityHold hold) {
        release(hold.gang(), hold.cause());
        if (!hold.end().isAfter(cluster.now())) {
            return false;
        }
        ofCause(hold.cause()).put(hold.gang(), hold);
        byEnd.computeIfAbsent(hold.end(), _ -> new LinkedHashSet<>()).add(hold);
        return true;
    }

    /** The same for a hold of seats. A gang that has no queue, or no end for it, can have none. */
    boolean keep(Gang gang, Cause cause, @Nullable Instant end) {
        QueueAccount queue = gang.queue();
        if (queue == null || end == null) {
            release(gang, cause);
            return false;
        }
        return keep(CapacityHold.ofSeats(cause, gang, queue, end));
    }

    void release(Gang gang, Cause cause) {
        CapacityHold hold = ofCause(cause).remove(gang);
        if (hold != null) {
            byEnd.computeIfPresent(hold.end(), (_, holds) -> holds.remove(hold) && holds.isEmpty() ? null : holds);
        }
    }

    Collection<CapacityHold> of(Cause cause) {
        return ofCause(cause).values();
    }

    Stream<CapacityHold> all() {
        return byCause.values().stream().flatMap(holds -> holds.values().stream());
    }

    /** Has the gangs reviewed whose holds have come to their end. */
    void expire() {
        while (!byEnd.isEmpty() && !byEnd.firstKey().isAfter(cluster.now())) {
            byEnd.pollFirstEntry().getValue().forEach(hold -> cluster.gangs().touch(hold.gang()));
        }
    }

    /** While nobody waits, an end can be left until the next decision. */
    void wakeAtNextEnd(Round round) {
        if (!byEnd.isEmpty() && !lines.all().isEmpty()) {
            round.wakeBy(byEnd.firstKey());
        }
    }

    private Map<Gang, CapacityHold> ofCause(Cause cause) {
        return byCause.computeIfAbsent(cause, _ -> new LinkedHashMap<>());
    }
}

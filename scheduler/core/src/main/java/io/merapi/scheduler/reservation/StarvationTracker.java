package io.merapi.scheduler.reservation;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangCache;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.UserStanding;
import io.merapi.scheduler.queueing.GangOrder;
import io.merapi.scheduler.queueing.UserRank;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The gangs that wait for their minimum, and which of them are starving, which means that they have waited too long.
 */
final class StarvationTracker {
    private record Entry(Gang gang, QueueInfo queue, UserRank user, UserStanding standing, int priority, Instant due) {
        Entry frozen() {
            double value = standing.value();
            return new Entry(gang, queue, user, () -> value, priority, due);
        }
    }

    private static final Comparator<Entry> BY_DUE = Comparator.comparing(Entry::due)
            .thenComparing(entry -> entry.gang().name())
            .thenComparing(entry -> entry.gang().namespace());
    private static final Comparator<Entry> IN_TURN = Comparator.<Entry>comparingLong(entry -> -(long) entry.priority())
            .thenComparingDouble(entry -> entry.standing().value())
            .thenComparing(BY_DUE);

    private final Map<Gang, Entry> entries = new HashMap<>();
    private final NavigableSet<Entry> upcoming = new TreeSet<>(BY_DUE);

    /** The starving gangs by queue. The queue that got a reservation longest ago comes first. */
    private final SequencedMap<QueueInfo, GangOrder<Entry>> byQueue = new LinkedHashMap<>();

    private final GangCache gangs;
    private final Framework framework;

    StarvationTracker(GangCache gangs, Framework framework) {
        this.gangs = gangs;
        this.framework = framework;
    }

    /** Returns true if the gang is starving, or will be if it goes on waiting. */
    boolean reconcile(Gang gang, UserRank user, boolean waitsForRoom, boolean dueAtOnce, Instant now) {
        PodGroupFacts group = gang.facts();
        ReservationState state = ReservationState.of(gang);
        boolean running = gang.pods().count(PodStage.PLACED) > 0
                && gang.unassignedMinimum().isMet();
        state.waitingSince = state.wasRunning && !running ? now : state.waitingSince;
        state.wasRunning = running;
        if (group == null || !waitsForRoom || gang.unassignedMinimum().isMet()) {
            forget(gang);
            state.futureVictims = running ? Map.of() : state.futureVictims;
            return false;
        }
        track(
                gang,
                user,
                gangs.priority(gang),
                requireNonNullElse(state.waitingSince, group.created())
                        .plus(
                                dueAtOnce || !state.futureVictims.isEmpty()
                                        ? Duration.ZERO
                                        : framework.starvationThreshold(gang.annotations())));
        return true;
    }

    private void track(Gang gang, UserRank user, int priority, Instant due) {
        var entry = new Entry(gang, requireNonNull(gang.queue()), user, user, priority, due);
        if (!entry.equals(entries.get(gang))) {
            forget(gang);
            entries.put(gang, entry);
            upcoming.add(entry);
        }
    }

    private void forget(Gang gang) {
        Entry entry = entries.remove(gang);
        if (entry != null && !upcoming.remove(entry)) {
            GangOrder<Entry> starving = requireNonNull(byQueue.get(entry.queue()));
            starving.remove(entry);
            if (starving.isEmpty()) {
                byQueue.remove(entry.queue());
            }
        }
    }

    /** Whether any gang has begun to starve since the last call. */
    boolean advance(CurrentCycle cycle) {
        boolean any = false;
        while (!upcoming.isEmpty() && !upcoming.first().due().isAfter(cycle.now())) {
            Entry entry = upcoming.removeFirst();
            byQueue.computeIfAbsent(entry.queue(), _ -> new GangOrder<>(IN_TURN, Entry::user, Entry::frozen))
                    .add(entry);
            any = true;
        }
        if (!upcoming.isEmpty()) {
            cycle.wakeBy(upcoming.first().due());
        }
        return any;
    }

    /** How many users of the queue have starving gangs. */
    int usersIn(QueueInfo queue) {
        return Optional.ofNullable(byQueue.get(queue)).map(GangOrder::users).orElse(0);
    }

    List<QueueInfo> queues() {
        return List.copyOf(byQueue.keySet());
    }

    /** The queue's starving gangs: higher priority first, then in the order of their users, and then those that have starved longest. */
    Stream<Gang> in(QueueInfo queue) {
        GangOrder<Entry> starving = byQueue.get(queue);
        return starving == null ? Stream.empty() : starving.stream().map(Entry::gang);
    }

    void standingChanged(QueueInfo queue, UserRank user) {
        Optional.ofNullable(byQueue.get(queue)).ifPresent(starving -> starving.standingChanged(user));
    }

    void reservedIn(QueueInfo queue) {
        Optional.ofNullable(byQueue.get(queue)).ifPresent(starving -> byQueue.putLast(queue, starving));
    }
}

package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Gangs;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.plugins.Policy;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The gangs that wait for their minimum, and which of them have waited too long. */
final class Overdue {
    private record Entry(Gang gang, QueueAccount queue, int priority, Instant due) {}

    private static final Comparator<Entry> BY_DUE = Comparator.comparing(Entry::due)
            .thenComparing(entry -> entry.gang().name())
            .thenComparing(entry -> entry.gang().namespace());
    private static final Comparator<Entry> BY_CLAIM =
            Comparator.<Entry>comparingLong(entry -> -(long) entry.priority()).thenComparing(BY_DUE);

    private final Map<Gang, Entry> entries = new HashMap<>();
    private final NavigableSet<Entry> upcoming = new TreeSet<>(BY_DUE);

    /** The queue that was served longest ago comes first. */
    private final SequencedMap<QueueAccount, NavigableSet<Entry>> byQueue = new LinkedHashMap<>();

    private final Gangs gangs;
    private final Policy policy;

    Overdue(Gangs gangs, Policy policy) {
        this.gangs = gangs;
        this.policy = policy;
    }

    /** Whether the gang is overdue, or will be if it goes on waiting. */
    boolean follow(Gang gang, boolean waitsForRoom, Instant now) {
        GroupFacts group = gang.facts();
        Progress progress = gang.progress();
        boolean running =
                gang.roster().count(Stage.PLACED) > 0 && gang.unseated().isMet();
        progress.waitingSince = progress.wasRunning && !running ? now : progress.waitingSince;
        progress.wasRunning = running;
        if (group == null || !waitsForRoom || gang.unseated().isMet()) {
            forget(gang);
            return false;
        }
        track(
                gang,
                gangs.priority(gang),
                requireNonNullElse(progress.waitingSince, group.created()).plus(policy.patience(gang.conduct())));
        return true;
    }

    private void track(Gang gang, int priority, Instant due) {
        var entry = new Entry(gang, requireNonNull(gang.queue()), priority, due);
        if (!entry.equals(entries.get(gang))) {
            forget(gang);
            entries.put(gang, entry);
            upcoming.add(entry);
        }
    }

    private void forget(Gang gang) {
        Entry entry = entries.remove(gang);
        if (entry != null && !upcoming.remove(entry)) {
            byQueue.computeIfPresent(
                    entry.queue(), (_, overdue) -> overdue.remove(entry) && overdue.isEmpty() ? null : overdue);
        }
    }

    /** Whether any gang has become overdue since the last call. */
    boolean advance(Round round) {
        boolean any = false;
        while (!upcoming.isEmpty() && !upcoming.first().due().isAfter(round.now())) {
            Entry entry = upcoming.removeFirst();
            byQueue.computeIfAbsent(entry.queue(), _ -> new TreeSet<>(BY_CLAIM)).add(entry);
            any = true;
        }
        if (!upcoming.isEmpty()) {
            round.wakeBy(upcoming.first().due());
        }
        return any;
    }

    List<QueueAccount> queues() {
        return List.copyOf(byQueue.keySet());
    }

    /** Higher priority first, and then the longest overdue. */
    Stream<Gang> in(QueueAccount queue) {
        return Stream.ofNullable(byQueue.get(queue)).flatMap(Set::stream).map(Entry::gang);
    }

    void served(QueueAccount queue) {
        Optional.ofNullable(byQueue.get(queue)).ifPresent(overdue -> byQueue.putLast(queue, overdue));
    }
}

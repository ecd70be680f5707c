package io.merapi.scheduler.pastuse;

import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.pastuse.QueueBranches.Branch;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Things that each belong to a queue, sorted by past use, to find the queues that go first without comparing every pair. */
public final class QueueRanking<T> {
    /** Branches are compared only with those of the same parent, which is null at the top. */
    private record Siblings(@Nullable Branch parent, UseMeasure measure, int priority) {}

    private record Level(Siblings siblings, Branch branch, Standing standing) {}

    private record Entry<T>(Level level, T item) {}

    private final QueueStandings standings;
    private final Map<Siblings, List<Entry<T>>> sorted = new HashMap<>();

    public QueueRanking(
            QueueStandings standings,
            Collection<T> items,
            Function<T, QueueInfo> queueOf,
            Function<T, UseMeasure> measureOf) {
        this.standings = standings;
        for (T item : items) {
            for (Level level : levelsOf(queueOf.apply(item), measureOf.apply(item))) {
                sorted.computeIfAbsent(level.siblings(), _ -> new ArrayList<>()).add(new Entry<>(level, item));
            }
        }
        sorted.values()
                .forEach(entries -> entries.sort(Comparator.comparingDouble(
                        entry -> entry.level().standing().past())));
    }

    /** The items of the queues of equal priority whose past use this queue {@linkplain Standing#exceeds exceeds}. */
    public Stream<T> exceededBy(QueueInfo queue, UseMeasure measure, double factor) {
        return levelsOf(queue, measure).stream()
                .flatMap(own -> sorted.getOrDefault(own.siblings(), List.of()).stream()
                        .takeWhile(other -> own.standing().exceeds(other.level().standing(), factor))
                        .filter(other -> !other.level().branch().equals(own.branch())))
                .map(Entry::item);
    }

    private List<Level> levelsOf(QueueInfo queue, UseMeasure measure) {
        List<Level> levels = new ArrayList<>();
        Branch parent = null;
        for (Branch branch : standings.pathOf(queue)) {
            levels.add(new Level(
                    new Siblings(parent, measure, queue.spec().priority()), branch, standings.of(branch, measure)));
            parent = branch;
        }
        return levels;
    }
}

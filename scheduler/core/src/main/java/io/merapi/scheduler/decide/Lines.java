package io.merapi.scheduler.decide;

import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.plugins.Standing;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Every gang that wants room, by line. Only lines that are awake are tried. */
final class Lines {
    private record Place(Line line, Standing standing) {}

    private final Comparator<Standing> jobOrder;
    private final Comparator<Line> lineOrder;
    private final Map<Line.Key, Line> byKey = new LinkedHashMap<>();
    private final Map<Gang, Place> places = new HashMap<>();
    private final NavigableSet<Line> awakePartial;
    private final Map<QueueAccount, NavigableSet<Line>> awake = new LinkedHashMap<>();
    private final Set<Line> unvoted = new LinkedHashSet<>();

    Lines(Policy policy) {
        this.jobOrder = policy::compareJobs;
        this.lineOrder = Comparator.comparing(line -> line.gangs.first(), jobOrder);
        this.awakePartial = new TreeSet<>(lineOrder);
    }

    /** A gang that joins a sleeping line, or stays in one, does not wake it. */
    Line join(Line.Key key, Standing standing) {
        Line line = byKey.computeIfAbsent(key, _ -> new Line(key, jobOrder));
        Place before = places.put(standing.gang(), new Place(line, standing));
        if (before != null && !before.line().equals(line)) {
            leave(before);
        }
        change(line, () -> {
            if (before != null && before.line().equals(line)) {
                line.gangs.remove(before.standing());
            }
            line.gangs.add(standing);
        });
        return line;
    }

    void leave(Gang gang) {
        Place place = places.remove(gang);
        if (place != null) {
            leave(place);
        }
    }

    private void leave(Place place) {
        change(place.line(), () -> place.line().gangs.remove(place.standing()));
    }

    void sleep(Line line) {
        change(line, () -> line.state = Line.State.ASLEEP);
    }

    void wake(Predicate<Line> which) {
        rouse(line -> line.state != Line.State.AWAKE && which.test(line), Line.State.AWAKE);
    }

    void stir(Predicate<Line> which) {
        rouse(line -> line.isAsleep() && which.test(line), Line.State.STIRRING);
    }

    private void rouse(Predicate<Line> which, Line.State state) {
        byKey.values().stream().filter(which).toList().forEach(line -> change(line, () -> line.state = state));
    }

    /** Lines that were refused admission get another vote. */
    void revote() {
        byKey.values().stream()
                .filter(line -> line.isAsleep() && line.awaitsAdmission())
                .forEach(unvoted::add);
    }

    boolean anyAwake() {
        return !awakePartial.isEmpty() || !awake.isEmpty();
    }

    @Nullable
    Line firstPartial() {
        return awakePartial.isEmpty() ? null : awakePartial.first();
    }

    List<QueueAccount> awakeQueues() {
        return List.copyOf(awake.keySet());
    }

    @Nullable
    Line firstOf(QueueAccount queue) {
        NavigableSet<Line> lines = awake.get(queue);
        return lines == null ? null : lines.first();
    }

    /** Of the sleeping lines that are due a vote on admission, those that pass it, in job order. */
    List<Line> vote(Predicate<Line> passes) {
        List<Line> taken = unvoted.stream().filter(passes).sorted(lineOrder).toList();
        unvoted.clear();
        return taken;
    }

    /** A line is ordered by its first gang, so it must be out of every ordered set while it changes. */
    private void change(Line line, Runnable change) {
        unvoted.remove(line);
        if (!line.isAsleep() && !line.gangs.isEmpty()) {
            NavigableSet<Line> peers = peers(line);
            peers.remove(line);
            if (peers.isEmpty() && !line.key.partial()) {
                awake.remove(line.key.queue());
            }
        }
        change.run();
        if (line.gangs.isEmpty()) {
            byKey.remove(line.key);
        } else if (!line.isAsleep()) {
            peers(line).add(line);
        } else if (line.awaitsAdmission()) {
            unvoted.add(line);
        }
    }

    private NavigableSet<Line> peers(Line line) {
        return line.key.partial()
                ? awakePartial
                : awake.computeIfAbsent(line.key.queue(), _ -> new TreeSet<>(lineOrder));
    }
}

package io.merapi.scheduler.decide;

import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.plugins.Standing;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Every gang that wants room, by line. Only lines that are awake are tried. */
final class Lines {
    private record Place(Line line, Standing standing) {}

    private final Comparator<Standing> jobOrder;
    private final Map<Line.Key, Line> byKey = new LinkedHashMap<>();
    private final Map<Gang, Place> places = new HashMap<>();
    private final Turns urgent;
    private final Map<QueueAccount, Turns> byQueue = new HashMap<>();

    /** The queues that may have a line to try. */
    private final Set<QueueAccount> restless = new LinkedHashSet<>();

    /** The sleeping lines that await admission, by their first gangs. */
    private final NavigableMap<Standing, Line> unadmitted;

    private final Set<Line> unvoted = new LinkedHashSet<>();
    private boolean allUnvoted;

    /** The gangs that have a running estimate. */
    private final NavigableSet<Standing> estimated;

    Lines(Policy policy) {
        this.jobOrder = policy::compareJobs;
        this.urgent = new Turns(jobOrder);
        this.unadmitted = new TreeMap<>(jobOrder);
        this.estimated = new TreeSet<>(jobOrder);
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
        if (before != null) {
            forgetEstimate(before);
        }
        if (standing.conduct().estimate() != null) {
            estimated.add(standing);
        }
        return line;
    }

    void leave(Gang gang) {
        Place place = places.remove(gang);
        if (place != null) {
            leave(place);
            forgetEstimate(place);
        }
    }

    private void forgetEstimate(Place place) {
        if (place.standing().conduct().estimate() != null) {
            estimated.remove(place.standing());
        }
    }

    @Nullable
    Line of(Gang gang) {
        Place place = places.get(gang);
        return place == null ? null : place.line();
    }

    Collection<Line> all() {
        return byKey.values();
    }

    /** In job order. */
    Collection<Standing> estimated() {
        return estimated;
    }

    /** Of the lines that count, the queue's first gang that wants its minimum and could ever have it. */
    @Nullable
    Standing head(QueueAccount queue, Predicate<Line> counts) {
        Turns turns = byQueue.get(queue);
        return turns == null
                ? null
                : turns.first(line -> !line.hopeless && !line.standing().ready() && counts.test(line));
    }

    private void leave(Place place) {
        change(place.line(), () -> place.line().gangs.remove(place.standing()));
    }

    void sleep(Line line) {
        change(line, () -> line.state = Line.State.ASLEEP);
    }

    void wake(Line line) {
        change(line, () -> line.state = Line.State.AWAKE);
    }

    void wake(Predicate<Line> which) {
        byKey.values().stream()
                .filter(line -> line.state != Line.State.AWAKE && which.test(line))
                .toList()
                .forEach(this::wake);
    }

    /** Each sleeping line is put to the test when its turn comes, by when the room may be gone. */
    void stir(Predicate<Line> test) {
        urgent.sweep(test);
        byQueue.values().forEach(turns -> turns.sweep(test));
        byQueue.keySet().stream()
                .sorted(Comparator.comparing(QueueAccount::name))
                .forEach(restless::add);
    }

    /** Lines that were refused admission get another vote. */
    void revote() {
        allUnvoted = true;
    }

    boolean anyAwake() {
        return firstUrgent() != null || !awakeQueues().isEmpty();
    }

    @Nullable
    Line firstUrgent() {
        return first(urgent);
    }

    List<QueueAccount> awakeQueues() {
        List<QueueAccount> awake = List.copyOf(restless).stream()
                .filter(queue -> firstOf(queue) != null)
                .toList();
        restless.clear();
        restless.addAll(awake);
        return awake;
    }

    @Nullable
    Line firstOf(QueueAccount queue) {
        Turns turns = byQueue.get(queue);
        return turns == null ? null : first(turns);
    }

    private @Nullable Line first(Turns turns) {
        Line stirred = turns.nextToStir();
        if (stirred != null) {
            change(stirred, () -> stirred.state = Line.State.STIRRING);
        }
        return turns.firstAwake();
    }

    /** The sleeping lines that are due a vote on admission, in job order. */
    List<Line> takeUnvoted() {
        List<Line> taken = allUnvoted
                ? new ArrayList<>(unadmitted.values())
                : unvoted.stream()
                        .sorted(Comparator.comparing(Line::standing, jobOrder))
                        .toList();
        allUnvoted = false;
        unvoted.clear();
        return taken;
    }

    /** A line is ordered by its first gang, so it must be out of every ordered set while it changes. */
    private void change(Line line, Runnable change) {
        QueueAccount queue = line.key.queue();
        Turns turns = line.key.urgent() ? urgent : byQueue.computeIfAbsent(queue, _ -> new Turns(jobOrder));
        if (!line.gangs.isEmpty()) {
            turns.remove(line);
            if (line.isAsleep() && line.awaitsAdmission()) {
                unadmitted.remove(line.standing());
                unvoted.remove(line);
            }
        }
        boolean slept = line.isAsleep();
        change.run();
        if (line.gangs.isEmpty()) {
            byKey.remove(line.key);
            if (turns.isEmpty()) {
                byQueue.remove(queue, turns);
            }
            return;
        }
        // Its new place may be one that the sweep has passed.
        if (slept && line.isAsleep() && turns.wouldStir(line)) {
            line.state = Line.State.STIRRING;
        }
        turns.add(line);
        if (!line.isAsleep() && !line.key.urgent()) {
            restless.add(queue);
        } else if (line.isAsleep() && line.awaitsAdmission()) {
            unadmitted.put(line.standing(), line);
            unvoted.add(line);
        }
    }
}

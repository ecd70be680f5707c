package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.HoldNote;
import io.merapi.scheduler.model.CapacityHold;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Reservation;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.Regions;
import io.merapi.scheduler.resources.Amounts;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The gangs that have reservations, by the age of those, and who must heed whom. */
final class Holders {
    /** What a reservation was made for. */
    record Terms(Need need, List<Pool> pools) {}

    /** It follows from the annotations alone, so it is the same after a renewal and after a restart. */
    private static final Comparator<Gang> OLDEST_FIRST = Comparator.<Gang, Instant>comparing(gang -> {
                HoldNote note = gang.progress().reserving;
                return note == null ? Instant.MAX : note.since();
            })
            .thenComparing(
                    gang -> gang.facts() == null ? Instant.MAX : gang.facts().created())
            .thenComparing(Gang::key);

    private final Placer placer;
    private final Holds holds;
    private final Map<Gang, Terms> byGang = new LinkedHashMap<>();

    Holders(Placer placer, Holds holds) {
        this.placer = placer;
        this.holds = holds;
    }

    static List<Gang> oldestFirst(Collection<Gang> gangs) {
        return gangs.isEmpty() ? List.of() : gangs.stream().sorted(OLDEST_FIRST).toList();
    }

    /** Oldest first. */
    List<Gang> all() {
        return byGang.isEmpty()
                ? List.of()
                : byGang.keySet().stream()
                        .filter(gang -> gang.hold().reservation() != null)
                        .sorted(OLDEST_FIRST)
                        .toList();
    }

    int size() {
        return byGang.size();
    }

    @Nullable
    Terms get(Gang gang) {
        return byGang.get(gang);
    }

    void add(Gang gang, Terms terms, Instant end) {
        Reservation reservation = requireNonNull(gang.hold().reservation());
        byGang.put(gang, terms);
        holds.keep(new CapacityHold(
                CapacityHold.Cause.RESERVATION, gang, reservation.queue(), reservation.amount(), List.of(), end));
    }

    void remove(Gang gang) {
        if (byGang.remove(gang) != null) {
            holds.release(gang, CapacityHold.Cause.RESERVATION);
        }
    }

    List<Gang> olderThan(Gang gang) {
        return all().stream()
                .filter(holder -> OLDEST_FIRST.compare(holder, gang) < 0)
                .toList();
    }

    /** The holders that could use some of the line's pools. */
    Stream<Gang> rivals(Line line) {
        return byGang.entrySet().stream()
                .filter(holder -> !Collections.disjoint(holder.getValue().pools(), line.pools))
                .map(Map.Entry::getKey);
    }

    Stream<Gang> rivalsInQueue(Line line) {
        return rivals(line).filter(holder -> line.key.queue().equals(holder.queue()));
    }

    /** Whether the two have reserved room on the same node. */
    boolean overlap(Gang one, Gang other) {
        return !Collections.disjoint(nodesOf(one), nodesOf(other));
    }

    private static Set<NodeState> nodesOf(Gang holder) {
        return Regions.nodesOf(requireNonNull(holder.hold().reservation()).seats());
    }

    /** The reservations that the line's first gang need not heed: its own and younger ones, or all if it has a better right. */
    List<Gang> unheeded(Line line) {
        List<Gang> all = all();
        Gang gang = line.first();
        if (all.isEmpty() || gang.isPartial()) {
            return all;
        }
        boolean guaranteed = isGuaranteed(line);
        return all.stream()
                .filter(holder -> (gang.progress().isReserving() && OLDEST_FIRST.compare(holder, gang) >= 0)
                        || (guaranteed && !line.key.queue().equals(holder.queue())))
                .toList();
    }

    private boolean isGuaranteed(Line line) {
        QueueAccount queue = line.key.queue();
        if (queue.guarantee().isZero()) {
            return false;
        }
        Amounts asked = placer.attempt(queue, line.key.need()).least();
        int[] covered = queue.guarantee()
                .present()
                .filter(resource -> asked.get(resource) > 0)
                .toArray();
        return covered.length > 0
                && Arrays.stream(covered)
                        .allMatch(resource -> asked.get(resource)
                                <= queue.guarantee().get(resource)
                                        - queue.balance().used().get(resource));
    }
}

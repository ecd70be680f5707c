package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.eviction.EvictionPlanner;
import io.merapi.scheduler.facts.GroupReport;
import io.merapi.scheduler.facts.HoldNote;
import io.merapi.scheduler.model.CapacityHold;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.Minimum;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.model.Slot;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.model.Takeover;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plugins.Policy;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Carries out a plan of evictions: the hold is written first, then the victims go, and the claimant waits in its seats. */
final class Takeovers {
    private static final Duration HOLD_WRITE = Duration.ofMinutes(1);

    /** For victims whose grace period is not known yet. */
    private static final Duration RECHECK = Duration.ofMinutes(1);

    /** Between two searches for free room that cost a new plan if they fail. */
    private static final Duration COSTLY_SEARCH = Duration.ofSeconds(5);

    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Holds holds;

    Takeovers(Cluster cluster, Policy policy, Placer placer, Holds holds) {
        this.policy = policy;
        this.placer = placer;
        this.holds = holds;
        this.cluster = cluster;
    }

    /** The gang has its seats, and these pods are in the way of them. */
    void begin(Gang gang, List<EvictionPlanner.Eviction> evictions, Stream<Member> leaving, Round round) {
        Takeover takeover = requireNonNullElse(gang.progress().takeover, new Takeover(round.now()));
        gang.progress().takeover = takeover;
        takeover.plannedAt = round.now();
        leaving.forEach(takeover.awaited::add);
        for (EvictionPlanner.Eviction eviction : evictions) {
            String message = eviction.ground().explain(gang);
            for (Member pod : eviction.pods()) {
                cluster.pods().evict(pod);
                takeover.awaited.add(pod);
                takeover.unsent.add(new Takeover.Victim(pod, message));
            }
            remember(gang, eviction);
            gang.progress().evictionBackoff.evicted();
        }
        takeover.leftPartial = partialVictims(takeover);
        takeover.searchedAt = freedRoom();
    }

    /** Whether a preemptor that waits for its victims should give up its seats, because there is free room for all of its seated pods. */
    boolean canStartElsewhere(Gang gang, List<Member> seated, Round round) {
        Takeover takeover = gang.progress().takeover;
        QueueAccount queue = gang.queue();
        if (takeover == null || queue == null || takeover.searchedAt == freedRoom()) {
            return false;
        }
        // These rules count the seats that it has, so only a new plan can tell for certain.
        boolean costly = !gang.arrangement().isNone()
                || gang.architectures().isSingle()
                || seated.stream().anyMatch(Takeovers::usesClaims);
        if (costly && !round.isDue(takeover.nextCostlySearch, gang)) {
            return false;
        }
        takeover.searchedAt = freedRoom();
        Minimum missing = gang.missing(Stage.PLACED);
        Minimum minimum = missing.isMet() ? new Minimum(seated.size(), Map.of()) : missing;
        Map<Slot, Integer> pods = Stream.concat(seated.stream(), gang.roster().in(Stage.WAITING).stream())
                .collect(Collectors.toMap(Member::slot, _ -> 1, Integer::sum, LinkedHashMap::new));
        List<Seat> seats = gang.hold().seats();
        seats.forEach(cluster.seats()::lift);
        try {
            boolean moves = Stream.concat(Stream.of(pods), cluster.gpuChoices().withOtherKinds(gang, pods).stream())
                            .map(wanted -> placer.attempt(queue, Need.of(gang, minimum, wanted, policy)))
                            .anyMatch(attempt -> costly ? attempt.mayFit() : attempt.fits(gang))
                    && round.isFirstMove(gang);
            takeover.nextCostlySearch = moves ? round.now().plus(COSTLY_SEARCH) : takeover.nextCostlySearch;
            return moves;
        } finally {
            seats.forEach(cluster.seats()::restore);
        }
    }

    /** Rises whenever there may be more free room. */
    private long freedRoom() {
        return cluster.movements()
                + cluster.seats().releases()
                + cluster.queues().reopenings();
    }

    private static Set<Gang> partialVictims(Takeover takeover) {
        return takeover.unsent.stream()
                .flatMap(victim -> Stream.ofNullable(victim.pod().gang()))
                .filter(gang -> gang.isPartial() || gang.startedMinimum().isGrowing())
                .collect(Collectors.toSet());
    }

    /** The chain only grows as room passes from hand to hand, so it cannot pass round for ever. */
    private void remember(Gang claimant, EvictionPlanner.Eviction eviction) {
        Progress victim = eviction.gang().progress();
        victim.displacedBy = Stream.of(
                        victim.displacers(cluster.layout()),
                        claimant.progress().displacers(cluster.layout()),
                        Set.of(claimant.key()))
                .flatMap(Set::stream)
                .collect(Collectors.toUnmodifiableSet());
        victim.displacedInLayout = cluster.layout();
    }

    /** Null if nobody is on the way out any more. */
    @Nullable
    Wait awaited(Gang gang, Round round) {
        Takeover takeover = gang.progress().takeover;
        if (takeover == null) {
            return null;
        }
        takeover.awaited.removeIf(pod -> pod.seat() == null || !pod.isAboutToLeave(round.now()));
        takeover.awaited.stream()
                .map(pod -> givenUpAt(pod, round))
                .min(Comparator.naturalOrder())
                .ifPresent(time -> round.isDue(time, gang));
        return takeover.awaited.isEmpty()
                ? null
                : new Wait(
                        Wait.Reason.WAITING_FOR_EVICTIONS,
                        "its room is held, and it is waiting for the pods there to leave");
    }

    void follow(Gang gang, Round round) {
        Takeover takeover = gang.progress().takeover;
        if (takeover == null) {
            return;
        }
        if (!takeover.unsent.isEmpty() && !gang.hold().isEmpty()) {
            if (!takeover.leftPartial.containsAll(partialVictims(takeover))) {
                // While the hold was being written, a gang came to need a pod that it could spare.
                gang.hold().release();
            } else if (isWritten(gang, takeover.note())) {
                send(takeover, round);
            } else if (round.isDue(takeover.plannedAt.plus(HOLD_WRITE), gang)) {
                gang.roster()
                        .in(Stage.SEATED)
                        .forEach(pod -> cluster.writeFailures()
                                .refuse(pod, "its hold could not be written to its PodGroup", round.now()));
                gang.hold().release();
            }
        }
        if (gang.hold().isEmpty()) {
            letOff(takeover, round);
            gang.progress().owedTurn = true;
        }
        holds.keep(
                gang,
                CapacityHold.Cause.EVICTION,
                takeover.awaited.stream()
                        .map(pod -> givenUpAt(pod, round))
                        .max(Comparator.naturalOrder())
                        .orElse(null));
    }

    private static Instant givenUpAt(Member victim, Round round) {
        return requireNonNullElse(victim.stuckAt(), round.now().plus(RECHECK));
    }

    void end(Gang gang, Round round) {
        Takeover takeover = gang.progress().takeover;
        if (takeover != null) {
            gang.progress().takeover = null;
            holds.release(gang, CapacityHold.Cause.EVICTION);
            letOff(takeover, round);
        }
    }

    private static boolean isWritten(Gang gang, HoldNote note) {
        GroupReport expected = gang.reported().expected();
        return gang.facts() != null
                && note.equals(gang.facts().report().hold())
                && expected != null
                && note.equals(expected.hold());
    }

    private static void send(Takeover takeover, Round round) {
        takeover.unsent.stream()
                .filter(victim -> victim.pod().seat() != null)
                .collect(Collectors.groupingBy(
                        victim -> requireNonNull(victim.pod().gang()), LinkedHashMap::new, Collectors.toList()))
                .forEach((gang, victims) -> round.evict(
                        gang,
                        victims.stream().map(Takeover.Victim::pod).toList(),
                        victims.getFirst().message(),
                        true));
        takeover.unsent.clear();
    }

    private void letOff(Takeover takeover, Round round) {
        takeover.unsent.forEach(victim -> cluster.pods().reprieve(victim.pod(), round.now()));
        takeover.unsent.clear();
        takeover.awaited.clear();
    }

    /** Whether a pod that the seats were chosen without is staying after all. */
    boolean isLetDown(Gang gang, Instant now) {
        Takeover takeover = gang.progress().takeover;
        return takeover != null
                && takeover.awaited.stream().anyMatch(pod -> pod.seat() != null && !pod.isAboutToLeave(now));
    }

    /** Whether, although the room may be there, a victim could still be let off, or still has its volumes. */
    boolean isPremature(Gang gang, List<Member> seated) {
        Takeover takeover = gang.progress().takeover;
        return takeover != null
                && (!takeover.unsent.isEmpty()
                        || (seated.stream().anyMatch(Takeovers::usesClaims)
                                && takeover.awaited.stream().anyMatch(Takeovers::usesClaims)));
    }

    private static boolean usesClaims(Member pod) {
        Seat seat = pod.seat();
        return seat != null && seat.bonds().ties().hasClaims();
    }
}

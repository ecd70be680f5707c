package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Repairs a node that two binds took at once. Binding has no fence, so another scheduler, or a leader that has since been deposed,
 * can be promised the same room. A node that merely shrank is left alone: its pods run, and its devices may be back in a moment.
 */
final class Overbookings {

    /** The kubelet goes first. It turns one of the pods away, and knows which one has not started. */
    private static final Duration GRACE = Duration.ofSeconds(10);

    /** A pod that was bound longer ago than this had no part in a race. */
    private static final Duration RACE = Duration.ofMinutes(5);

    private final Cluster cluster;
    private final Policy policy;

    Overbookings(Cluster cluster, Policy policy) {
        this.cluster = cluster;
        this.policy = policy;
    }

    /** Whether anything was evicted. */
    boolean repair(Round round) {
        var latecomers = cluster.pods().latecomers();
        if (latecomers.isEmpty()) {
            return false;
        }
        int before = round.effects().size();
        latecomers.entrySet().removeIf(seen -> !isRecent(seen.getValue(), round) || !mayOverbook(seen.getKey()));
        latecomers.forEach((pod, seen) -> {
            round.wakeBy(seen.plus(GRACE));
            if (!seen.plus(GRACE).isAfter(round.now())) {
                cure(requireNonNull(pod.seat()), round);
            }
        });
        return round.effects().size() > before;
    }

    /** Pods count whose bind is on the way, and whose eviction may yet fail. A node that is not known may turn out to be too small. */
    private static boolean mayOverbook(Member pod) {
        Seat seat = pod.seat();
        if (seat == null || seat.node().used().fitsIn(seat.node().allocatable())) {
            return false;
        }
        return seat.node().nodeClass() == null
                || !excess(seat, seat.node().roomOf(other -> other.state() == Seat.State.TAKEN))
                        .isZero();
    }

    /** Evicts new pods of ours, the cheapest first, unless they cannot cure it. One that its gang cannot spare takes the gang with it. */
    private void cure(Seat late, Round round) {
        NodeState node = late.node();
        if (lasting(late).isZero()) {
            return;
        }
        List<Member> candidates = candidates(node, round);
        Amounts freeable = candidates.stream()
                .map(pod -> requireNonNull(pod.seat()).request())
                .reduce(Amounts.NONE, Amounts::plus);
        if (!lasting(late).fitsIn(freeable)) {
            return;
        }
        Map<Gang, List<Member>> victims = new LinkedHashMap<>();
        for (Member pod : candidates) {
            Amounts request = requireNonNull(pod.seat()).request();
            if (pod.stage() != Stage.LEAVING
                    && lasting(late).present().anyMatch(resource -> request.get(resource) > 0)) {
                Gang gang = requireNonNull(pod.gang());
                List<Member> going =
                        gang.canSpare(pod) ? List.of(pod) : gang.roster().in(Stage.CONFIRMED);
                going.forEach(cluster.pods()::evict);
                victims.computeIfAbsent(gang, _ -> new ArrayList<>()).addAll(going);
            }
        }
        victims.forEach((gang, pods) -> round.evict(
                gang,
                pods,
                "evicted because node " + node.name()
                        + " was overbooked by a bind that this scheduler had not counted on",
                false));
    }

    private List<Member> candidates(NodeState node, Round round) {
        Map<Gang, Boolean> free = new HashMap<>();
        return node.seats().stream()
                .flatMap(seat -> Stream.ofNullable(seat.pod()))
                .filter(pod -> Stage.CONFIRMED.contains(pod.stage())
                        && isRecent(pod.since(), round)
                        && pod.gang() != null
                        && free.computeIfAbsent(pod.gang(), gang -> mayGo(gang, round)))
                .sorted(Comparator.comparingInt(Overbookings::toll)
                        .thenComparing(pod -> pod.stage() == Stage.RUNNING)
                        .thenComparing(Comparator.comparing(Member::since)
                                .thenComparing(Member.ORDER)
                                .reversed()))
                .toList();
    }

    /** How many pods would go with it. */
    private static int toll(Member pod) {
        Gang gang = requireNonNull(pod.gang());
        return gang.canSpare(pod) ? 1 : gang.roster().count(Stage.CONFIRMED);
    }

    /** All of it may have to. */
    private boolean mayGo(Gang gang, Round round) {
        return gang.roster().count(Stage.ASSUMED) == 0
                && gang.roster().in(Stage.CONFIRMED).stream()
                        .allMatch(pod -> policy.protections().absolute(pod.facts()) == null && !isResting(pod, round));
    }

    private static boolean isResting(Member pod, Round round) {
        Member.Refusal failed = pod.failedEviction();
        if (failed != null) {
            round.wakeBy(failed.retryAt());
        }
        return failed != null && failed.retryAt().isAfter(round.now());
    }

    /** The excess that will stay if nothing is done. */
    private static Amounts lasting(Seat late) {
        return excess(late, late.node().roomOf(seat -> isBound(seat) && !seat.isLeaving()));
    }

    /** Only in what the latecomer asks for, and the node offers at all. */
    private static Amounts excess(Seat late, Amounts taken) {
        Amounts offered = late.node().allocatable();
        Amounts beyond = taken.beyond(offered);
        return Amounts.of(
                beyond.size(),
                resource -> late.request().get(resource) > 0 && offered.get(resource) > 0 ? beyond.get(resource) : 0);
    }

    private static boolean isBound(Seat seat) {
        Member pod = seat.pod();
        return pod != null && !pod.facts().node().isEmpty();
    }

    private static boolean isRecent(Instant time, Round round) {
        return time.plus(RACE).isAfter(round.now());
    }
}

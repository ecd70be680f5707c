package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.model.CapacityHold;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Forecast;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Growth;
import io.merapi.scheduler.model.Hold;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Slot;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.model.SubGroupTally;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Turns a gang's hold into binds once its minimum is seated, and gives back whatever is held without cause. */
final class Seating {
    /** A pod that has been refused more often than this no longer keeps its seat between tries. */
    private static final int REFUSALS_WITH_SEAT = 6;

    /** How long a replacement for a lost member is waited for. */
    private static final Duration VACANCY = Forecast.PATIENCE;

    private final Cluster cluster;
    private final Placer placer;
    private final Policy policy;
    private final Newcomers newcomers;
    private final Preparations preparations;
    private final Takeovers takeovers;
    private final Holds holds;
    private final Set<Gang> awaiting = new LinkedHashSet<>();

    Seating(Cluster cluster, Policy policy, Placer placer, Takeovers takeovers, Holds holds) {
        this.holds = holds;
        this.cluster = cluster;
        this.policy = policy;
        this.newcomers = new Newcomers(cluster, placer);
        this.placer = placer;

        this.preparations = new Preparations(cluster);
        this.takeovers = takeovers;
    }

    /** The gangs whose seated pods wait for others to leave, or for their claims. */
    Set<Gang> awaiting() {
        return awaiting;
    }

    /** The pods that are to ask for room. */
    Map<Slot, Integer> wanting(Gang gang, Round round) {
        return newcomers.areGathering(gang, round) ? Map.of() : gang.wanting();
    }

    /** Returns why seated pods are not bound yet, if that is to be told. */
    @Nullable
    Wait update(Gang gang, Round round) {
        Hold hold = gang.hold();
        awaiting.remove(gang);
        if (newcomers.areGathering(gang, round)) {
            awaiting.add(gang);
            return null;
        }
        newcomers.seat(gang, round);
        followVacancies(gang);
        for (Member pod : gang.roster().in(Set.of(Stage.REFUSED, Stage.REFUSED_SEATED))) {
            Member.Refusal refusal = requireNonNull(pod.refusal());
            if (pod.stage() == Stage.REFUSED_SEATED && (!gang.isPartial() || refusal.count() > REFUSALS_WITH_SEAT)) {
                hold.unseat(pod);
            }
            if (round.isDue(refusal.retryAt(), gang)) {
                hold.retry(pod);
            }
        }
        Wait wait = null;
        if (!hold.isEmpty()
                && hasItsSubGroups(gang)
                && gang.missing(Stage.PLACED_OR_SEATED).isMet()
                && knowsItsMinimum(gang, round)) {
            wait = bindWhatIsReady(gang, round);
        }
        if (!hold.isEmpty() && !gang.unseated().isMet()) {
            hold.release();
            wait = null;
        }
        if (gang.roster().count(Stage.SEATED) == 0) {
            preparations.forget(gang);
        }
        takeovers.follow(gang, round);
        holds.keep(
                gang,
                CapacityHold.Cause.NEW_PODS,
                hold.openSeats() > 0 ? gang.forecast().deadline() : null);
        return wait;
    }

    /** Unseats what is left of a sub-group that lost a pod, and all of a gang that can no longer start with those that it needs. */
    private static boolean hasItsSubGroups(Gang gang) {
        if (gang.arrangement().divisions().isEmpty()) {
            return true;
        }
        var tally = SubGroupTally.of(gang);
        gang.roster().in(Stage.SEATED).stream()
                .filter(pod -> tally.lacking(pod.slot().bonds().subGroup()) > 0)
                .forEach(gang.hold()::unseat);
        if (tally.hasAllRequired()
                || gang.roster().count(Stage.PLACED) > 0
                || gang.missing(Stage.PLACED).isMet()) {
            return true;
        }
        if (gang.forecast().outstanding().isEmpty()) {
            gang.hold().release();
            gang.progress().owedTurn = true;
        }
        return false;
    }

    private static boolean knowsItsMinimum(Gang gang, Round round) {
        Growth growth = gang.growth();
        GroupFacts group = gang.facts();
        if (growth.isVouchedFor()
                || group == null
                || !gang.missing(Stage.PLACED).isMet()) {
            return true;
        }
        if (!growth.isBeingRead() && round.isDue(growth.retryAt(), gang)) {
            round.add(new Effect.ReadGroup(group.ref(), gang.key(), growth.read()));
        }
        return false;
    }

    private @Nullable Wait bindWhatIsReady(Gang gang, Round round) {
        List<Member> seated = gang.roster().in(Stage.SEATED);
        // Volumes, spread and the like are judged only when a seat is chosen, and that may have been without
        // the victims.
        boolean judged =
                gang.progress().takeover != null && seated.stream().anyMatch(pod -> policy.judges(gang, pod.slot()));
        if (judged && takeovers.isLetDown(gang, round.now())) {
            giveUp(gang, seated, round);
            return null;
        }
        List<Member> clear = isWithinCapability(gang, seated) && !(judged && takeovers.isPremature(gang, seated))
                ? seated.stream()
                        .filter(pod ->
                                cluster.seats().isClear(requireNonNull(pod.seat())) && placer.stillSuits(pod, gang))
                        .toList()
                : List.of();
        Wait wait = clear.size() < seated.size() ? takeovers.awaited(gang, round) : null;
        if (clear.size() < seated.size() && wait == null) {
            giveUp(gang, seated, round);
            return null;
        }
        if (wait != null && takeovers.canStartElsewhere(gang, seated, round)) {
            gang.hold().release();
            return null;
        }
        // No claim is written for a gang that cannot start yet.
        if (mayGoAlone(gang, clear, seated)) {
            Preparations.Outcome prepared = preparations.advance(gang, clear, round);
            wait = wait != null ? wait : prepared.awaited();
            if (mayGoAlone(gang, prepared.ready(), seated)) {
                prepared.ready().forEach(pod -> bind(pod, gang, round));
            }
        }
        if (gang.roster().count(Stage.SEATED) > 0) {
            awaiting.add(gang);
        } else if (gang.hold().isEmpty() && !gang.isPartial() && gang.roster().count(Stage.PLACED) > 0) {
            takeovers.end(gang, round);
        }
        return wait;
    }

    /** The queue may still be charged for victims in the room, or have had its terms or its other pods change since the seats were won. */
    private static boolean isWithinCapability(Gang gang, List<Member> seated) {
        QueueAccount queue = gang.queue();
        if (queue == null) {
            return true;
        }
        Amounts asked =
                seated.stream().map(pod -> requireNonNull(pod.seat()).request()).reduce(Amounts.NONE, Amounts::plus);
        return queue.isWithinCapability(
                asked,
                each -> each.balance().used().minus(each.balance().held()).plus(asked));
    }

    /** Some may go before the rest if they make up the minimum, and were not placed by each other. */
    private static boolean mayGoAlone(Gang gang, List<Member> some, List<Member> seated) {
        if (some.size() == seated.size()) {
            return true;
        }
        Map<String, Long> byRole =
                some.stream().collect(Collectors.groupingBy(pod -> pod.facts().role(), Collectors.counting()));
        return gang.missing(Stage.PLACED)
                        .less(some.size(), role -> byRole.getOrDefault(role, 0L))
                        .isMet()
                && seated.stream()
                        .map(pod -> pod.slot().bonds())
                        .allMatch(bonds ->
                                bonds.subGroup() == null && bonds.circles().isEmpty());
    }

    private void bind(Member pod, Gang gang, Round round) {
        String node = gang.hold().assume(pod, round.now());
        round.add(new Effect.Bind(
                pod.ref(),
                gang.key(),
                node,
                pod.boundQueue(),
                gang.name(),
                pod.facts().created()));
        gang.progress().lastBoundAt = round.now();
        gang.progress().gpuSwitches = 0;
    }

    /** Something came between the choice of the seats and now. Should the new ones fare no better, the gang rests. */
    private void giveUp(Gang gang, List<Member> seated, Round round) {
        if (!round.isFirstSetback(gang)) {
            cluster.writeFailures().refuse(seated.getFirst(), "its node no longer suits it", round.now());
        }
        gang.hold().release();
        gang.progress().owedTurn = true;
    }

    /** A partial gang goes first, so once the replacements are there it wins the room back. */
    private void followVacancies(Gang gang) {
        Instant since = gang.hold().vacantSince();
        boolean needed = since != null
                && gang.isPartial()
                && !gang.missing(EnumSet.of(Stage.WAITING, Stage.WITH_ROOM.toArray(Stage[]::new)))
                        .isMet();
        if (!holds.keep(
                gang,
                CapacityHold.Cause.REPLACEMENT,
                needed ? requireNonNull(since).plus(VACANCY) : null)) {
            gang.hold().releaseVacancies();
        }
    }
}

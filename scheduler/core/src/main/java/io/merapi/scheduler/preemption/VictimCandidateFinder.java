package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Reservation;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.PreemptionRules;
import io.merapi.scheduler.framework.ReclaimPlugin;
import io.merapi.scheduler.pastuse.QueueStandings;
import io.merapi.scheduler.pastuse.TurnProtection;
import io.merapi.scheduler.placement.TopologyDomainFinder;
import io.merapi.scheduler.reservation.ReservationState;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the gangs that one preemptor may evict, by priority, fair share or overrun. Protections are checked later. */
public final class VictimCandidateFinder {
    private final ClusterCache cache;
    private final PreemptionRules rules;
    private final Preemptor preemptor;
    private final Gang gang;
    private final int priority;
    private final @Nullable Duration overrunGrace;
    private final boolean priorityPluginEnabled;
    private final Consumer<Instant> retryTimes;
    private final @Nullable TurnProtection turns;
    private boolean excessSpent;
    private boolean relaxed;
    private boolean sparedTurn;

    /** {@code retryTimes} is given each time at which there may be more victims. */
    public VictimCandidateFinder(
            ClusterCache cache, Framework framework, Preemptor preemptor, Consumer<Instant> retryTimes) {
        this.cache = cache;
        this.rules = framework.preemptionRules();
        this.preemptor = preemptor;
        this.gang = preemptor.gang();
        this.priority = cache.gangs().priority(gang);
        this.overrunGrace = framework.config().actionSettings().overrunGrace();
        this.priorityPluginEnabled = framework.preemptionRules().comparesPriorities();
        this.retryTimes = retryTimes;
        QueueStandings standings = framework.queueStandings();
        this.turns = standings == null
                ? null
                : new TurnProtection(
                        cache,
                        standings,
                        gang,
                        preemptor.queue(),
                        preemptor.reclaim().requested(),
                        preemptor.reclaim().pools());
    }

    /**
     * A quick test that is false only if there is certainly no candidate. {@code summaries} gives the summary of the
     * preemptor's own queue.
     */
    public boolean anyMayExist(Function<QueueInfo, QueueSummary> summaries) {
        if (mayPreempt()) {
            QueueSummary own = summaries.apply(preemptor.queue());
            if ((rules.byPriority() && own.lowestPriority() < priority)
                    || (rules.byJobShare() && own.hasExtraPods())
                    || (rules.fromPreemptable() && own.hasRevocable())) {
                return true;
            }
        }
        return mayReclaim()
                || new BookedNodes(cache, preemptor).outsiders().findAny().isPresent()
                || overrunners().findAny().isPresent();
    }

    boolean mayReclaim() {
        return reclaimableQueues().findAny().isPresent();
    }

    /**
     * Sums up a queue's gangs that have assignments or a reservation: their lowest priority, and whether any has extra
     * pods or is revocable.
     */
    public record QueueSummary(int lowestPriority, boolean hasExtraPods, boolean hasRevocable) {
        public static QueueSummary of(ClusterCache cache, Stream<Gang> gangs) {
            return gangs.map(gang -> new QueueSummary(
                            cache.gangs().priority(gang),
                            gang.extraPods() > 0,
                            gang.annotations().revocable()))
                    .reduce(
                            new QueueSummary(Integer.MAX_VALUE, false, false),
                            (a, b) -> new QueueSummary(
                                    Math.min(a.lowestPriority, b.lowestPriority),
                                    a.hasExtraPods || b.hasExtraPods,
                                    a.hasRevocable || b.hasRevocable));
        }
    }

    /** Each gang that the preemptor may evict from, and why. */
    List<VictimCandidate> list() {
        List<Gang> overrunners = overrunners().toList();
        List<VictimCandidate> candidates = new ArrayList<>();
        Set<String> spared = PreemptionState.of(gang).evictedBy(cache.layoutVersion());
        reclaimableQueues()
                .forEach(queue -> gangsOf(queue)
                        .filter(victim -> spared.isEmpty() || !spared.contains(victim.key()))
                        .filter(victim -> !hasItsTurn(victim, queue))
                        .forEach(victim ->
                                candidates.add(new VictimCandidate(victim, queue, PreemptionReason.QUEUE_SHARE))));
        new BookedNodes(cache, preemptor)
                .outsiders()
                .forEach(queue -> gangsOf(queue)
                        .forEach(victim ->
                                candidates.add(new VictimCandidate(victim, queue, PreemptionReason.NODE_RESERVATION))));
        if (mayPreempt()) {
            gangsOf(preemptor.queue())
                    .forEach(victim -> Optional.ofNullable(withinQueue(victim))
                            .ifPresent(
                                    reason -> candidates.add(new VictimCandidate(victim, preemptor.queue(), reason))));
        }
        return Stream.concat(
                        overrunners.stream()
                                .map(victim -> new VictimCandidate(
                                        victim, requireNonNull(victim.queue()), PreemptionReason.OVERRUN)),
                        candidates.stream().filter(candidate -> !overrunners.contains(candidate.gang())))
                .filter(candidate -> !candidate.gang().equals(gang))
                .toList();
    }

    private boolean hasItsTurn(Gang victim, QueueInfo queue) {
        Instant end = turns == null ? null : turns.protectsUntil(victim, queue);
        if (end != null) {
            retryTimes.accept(end);
            sparedTurn = true;
        }
        return end != null;
    }

    /** Whether {@link #list} has left out a gang because past use gave it its turn. */
    boolean sparedTurn() {
        return sparedTurn;
    }

    /**
     * The gangs that may have pods charged to the queue: its own, and those whose PodGroup has since been deleted or
     * moved.
     */
    public static Stream<Gang> gangsOf(QueueInfo queue) {
        return Stream.concat(queue.activeGangs().stream(), queue.movedGangs().stream());
    }

    /**
     * Whether the reason for evicting the candidate still applies if it loses this much more, with the victims so far
     * gone.
     */
    boolean stillApplies(VictimCandidate victim, ResourceVector loss, Collection<Pool> where) {
        return switch (victim.reason()) {
            case OVERRUN, NODE_RESERVATION, REVOCABLE, PRIORITY -> true;
            case JOB_SHARE ->
                cache.dominantShareOf(gang.used().plus(preemptor.reclaim().requested()))
                        <= cache.dominantShareOf(victim.gang().used().minus(loss));
            case QUEUE_SHARE -> canLose(victim.queue(), loss, where);
        };
    }

    private boolean canLose(QueueInfo victim, ResourceVector loss, Collection<Pool> where) {
        ReclaimPlugin reclaimPlugin = requireNonNull(rules.reclaimPluginFor(preemptor.queue(), victim));
        boolean exceeds = reclaimPlugin.isReclaimable(
                relaxed ? preemptor.reclaim().withMaxDemand() : preemptor.reclaim(),
                victim,
                loss,
                where,
                ResourceVector.NONE);
        excessSpent |= !exceeds && reclaimPlugin.dependsOnDemand();
        return exceeds;
    }

    /**
     * Relaxes the limit on reclaiming. A victim's gang spans nodes, so freeing enough for a minimum may evict more than
     * the preemptor will use, and so more than the victim's queue has above its share. From now on that queue keeps
     * only the share that it would have if the preemptor's queue asked for the whole cluster.
     *
     * @return whether that may make a difference
     */
    boolean relaxReclaimLimit() {
        relaxed = excessSpent && !preemptor.extra();
        return relaxed;
    }

    /**
     * Whether the preemptor's queue may still reclaim with the plan's assignments counted. They may be more than the
     * least that it asked for.
     */
    boolean staysEntitled(QueueInfo victim) {
        ReclaimPlugin reclaimPlugin = rules.reclaimPluginFor(preemptor.queue(), victim);
        return reclaimPlugin != null && reclaimPlugin.mayReclaim(preemptor.reclaim(), victim, ResourceVector.NONE);
    }

    /**
     * Whether the preemptor may ignore the reservation. It may if it could evict the holder as soon as that started.
     */
    boolean overrides(Gang holder, Reservation reservation) {
        QueueInfo queue = requireNonNull(holder.queue());
        boolean preemptable = holder.annotations().preemptable();
        if (holder.equals(gang)) {
            return false;
        }
        if (queue.equals(preemptor.queue())) {
            return preemptable && mayPreempt() && withinQueue(holder) == PreemptionReason.PRIORITY;
        }
        return (preemptable || queue.policy().withinShareSince().isPresent())
                && queue.spec().options().reclaimable()
                && (turns == null || !turns.protectsReservation(queue, reservation.amount()))
                && isEntitledAgainst(queue)
                && exceeds(queue, reservation.amount(), preemptor.reclaim().pools(), reservation.amount());
    }

    boolean mayReclaimFrom(QueueInfo victim) {
        return !victim.equals(preemptor.queue())
                && victim.spec().options().reclaimable()
                && isEntitledAgainst(victim)
                && isAboveShare(victim);
    }

    /** Whether the queue uses more than its share of what the preemptor's queue may reclaim from it. */
    boolean isAboveShare(QueueInfo victim) {
        ResourceVector used = victim.ownUsage().used();
        ReclaimPlugin reclaimPlugin = rules.reclaimPluginFor(preemptor.queue(), victim);
        return reclaimPlugin != null && !used.isZero() && reclaimPlugin.isAboveShare(preemptor.reclaim(), victim);
    }

    private boolean exceeds(QueueInfo victim, ResourceVector loss, Collection<Pool> where, ResourceVector reserved) {
        return requireNonNull(rules.reclaimPluginFor(preemptor.queue(), victim))
                .isReclaimable(preemptor.reclaim(), victim, loss, where, reserved);
    }

    private boolean mayPreempt() {
        return rules.allowsPreemption() && (!preemptor.extra() || rules.forExtraPods());
    }

    private @Nullable PreemptionReason withinQueue(Gang victim) {
        int theirs = priorityPluginEnabled ? cache.gangs().priority(victim) : priority;
        if (theirs > priority) {
            return null;
        }
        if (theirs < priority && rules.byPriority()) {
            return PreemptionReason.PRIORITY;
        }
        if (rules.fromPreemptable()
                && victim.annotations().revocable()
                && !gang.annotations().revocable()) {
            return PreemptionReason.REVOCABLE;
        }
        // Evicting a rolling update's old pods for its new ones would break the Deployment's maxUnavailable.
        return rules.byJobShare()
                        && !preemptor.extra()
                        && victim.extraPods() > 0
                        && !gang.isOtherReplicaSetOfSameDeployment(victim)
                ? PreemptionReason.JOB_SHARE
                : null;
    }

    /** The other queues that may be using some of the share of the preemptor's queue. */
    private Stream<QueueInfo> reclaimableQueues() {
        if (rules.reclaimPlugins().isEmpty()) {
            return Stream.empty();
        }
        return cache.queues().all().stream()
                .filter(queue -> !queue.equals(preemptor.queue())
                        && (!queue.activeGangs().isEmpty()
                                || !queue.movedGangs().isEmpty()
                                || !queue.reserved().isZero()))
                .filter(queue -> isEntitledAgainst(queue)
                        && requireNonNull(rules.reclaimPluginFor(preemptor.queue(), queue))
                                .mayHaveReclaimable(preemptor.reclaim(), queue, queue.reserved()));
    }

    private boolean isEntitledAgainst(QueueInfo victim) {
        ReclaimPlugin reclaimPlugin = rules.reclaimPluginFor(preemptor.queue(), victim);
        return reclaimPlugin != null
                && reclaimPlugin.mayReclaim(
                        preemptor.reclaim(), victim, preemptor.reclaim().requested());
    }

    /** The gangs that were backfilled onto the preemptor's reserved nodes, and have run past their estimates. */
    private Stream<Gang> overrunners() {
        Reservation reservation = gang.hold().reservation();
        HoldAnnotation annotation = ReservationState.of(gang).reservation();
        Duration grace = overrunGrace;
        if (reservation == null || annotation == null || grace == null) {
            return Stream.empty();
        }
        return TopologyDomainFinder.nodesOf(reservation.assignments()).stream()
                .flatMap(node -> node.assignments().stream())
                .filter(assignment -> assignment.state() == Assignment.State.BOUND)
                .flatMap(assignment -> Stream.ofNullable(assignment.gang()))
                .distinct()
                .toList()
                .stream()
                .filter(other -> {
                    HoldAnnotation backfill = ReservationState.of(other).backfill();
                    Instant end = backfill == null ? null : other.runTime().endExpectedAtBind(cache.now());
                    if (end == null
                            || other.queue() == null
                            || backfill == null
                            || backfill.since().isBefore(annotation.since())) {
                        return false;
                    }
                    boolean overdue = !cache.now().isBefore(end.plus(grace));
                    if (!overdue) {
                        retryTimes.accept(end.plus(grace));
                    }
                    return overdue;
                });
    }
}

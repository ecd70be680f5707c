package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.config.SchedulerConfig.Action;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Leeway;
import io.merapi.scheduler.model.Minimum;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Slot;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Misfits;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.plugins.Standing;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out afresh, for one gang that changed, what it holds, what it waits for, and in which line. */
final class Review {
    private final Cluster cluster;
    private final Policy policy;
    private final Lines lines;
    private final Misfits misfits;
    private final Seating seating;
    private final Stranding stranding;
    private final Takeovers takeovers;
    private final Reservations reservations;
    private final Gates gates;
    private final PriorityQuotas priorityQuotas;
    private final ResourceQuotas resourceQuotas;
    private final Bookings bookings;
    private final Quotas quotas;
    private final Claims claims;
    private final Backfill backfill;
    private final Outlook outlook;
    private final Set<Gang> sizedByNodes = new LinkedHashSet<>();

    /** The parts that keep something about each gang. */
    record Followers(
            Seating seating,
            Takeovers takeovers,
            Reservations reservations,
            Gates gates,
            ResourceQuotas resourceQuotas,
            PriorityQuotas priorityQuotas,
            Bookings bookings,
            Claims claims,
            Backfill backfill,
            Outlook outlook) {}

    Review(Cluster cluster, Policy policy, Lines lines, Followers followers) {
        this.cluster = cluster;
        this.policy = policy;
        this.lines = lines;
        this.misfits = new Misfits(cluster, policy);
        this.stranding = new Stranding(policy, cluster.pods());
        this.seating = followers.seating();
        this.takeovers = followers.takeovers();
        this.reservations = followers.reservations();
        this.gates = followers.gates();
        this.priorityQuotas = followers.priorityQuotas();
        this.resourceQuotas = followers.resourceQuotas();
        this.bookings = followers.bookings();
        this.quotas = new Quotas(cluster, policy, sizedByNodes::add);
        this.claims = followers.claims();
        this.backfill = followers.backfill();
        this.outlook = followers.outlook();
    }

    /** The gangs whose share or quota depends on the size of the cluster. */
    Set<Gang> sizedByNodes() {
        return sizedByNodes;
    }

    void review(Gang gang, Round round) {
        round.begin(gang);
        sizedByNodes.remove(gang);
        Progress progress = gang.progress();
        GroupFacts group = gang.facts();
        cluster.gpuChoices().settle(gang, round.now());
        resourceQuotas.observe(gang);
        Wait obstacle = group == null ? null : Obstacles.inQueue(gang, group.terms());
        obstacle = obstacle != null
                ? obstacle
                : Obstacles.noGpuKind(gang, cluster.gpuKinds().models());
        progress.admitted |= group != null && (gang.started() > 0 || (obstacle == null && needsNoAdmission(gang)));
        backfill.follow(gang);
        Wait despiteSeats = seating.update(gang, round);
        stranding.update(gang, round);
        cluster.gangs().followPriority(gang);
        priorityQuotas.follow(gang);
        Map<Slot, Integer> wanting = seating.wanting(gang, round);
        if (obstacle == null && !round.isDue(progress.restUntil, gang)) {
            obstacle = new Wait(Wait.Reason.GANG_RELEASED, stranding.explanation() + "; it will be tried again");
        }
        if (group == null || obstacle != null) {
            leaveLine(gang, round);
            boolean waits =
                    !wanting.isEmpty() || (group != null && !gang.unseated().isMet());
            progress.wait = !waits
                    ? null
                    : obstacle != null ? obstacle : Obstacles.afterGrace(Obstacles.noGroup(gang), gang, round);
            gang.bookNothing();
            bookings.forget(gang);
        } else {
            Leeway leeway = cluster.gpuChoices().leeway(gang, wanting);
            bookings.follow(gang, quotas.booking(gang, round));
            progress.wait = line(gang, group, wanting, leeway, round);
            gang.book(bookings.followQuota(gang, quotas.of(gang, wanting, round)), wanting, leeway);
        }
        progress.wait = despiteSeats != null ? despiteSeats : progress.wait;
        Line line = lines.of(gang);
        Wait forQuota = resourceQuotas.follow(gang, round);
        progress.wait = forQuota != null && obstacle == null ? forQuota : progress.wait;
        progress.remark = line == null ? "" : reservations.remark(gang, line);
        reservations.track(gang, line, round.now());

        outlook.follow(gang);
    }

    private void leaveLine(Gang gang, Round round) {
        lines.leave(gang);
        reservations.follow(gang, null, round);
        gang.progress().owedTurn = false;
        if (gang.hold().isEmpty()) {
            takeovers.end(gang, round);
        }
    }

    private boolean needsNoAdmission(Gang gang) {
        return (!policy.runs(Action.ENQUEUE)
                        || (gang.minResources().isZero() && !gang.forecast().exists()))
                && resourceQuotas.ask(gang) == null;
    }

    /** Puts the gang in the line for what it wants next, if it can ask for anything, and returns why it waits. */
    private @Nullable Wait line(Gang gang, GroupFacts group, Map<Slot, Integer> wanting, Leeway leeway, Round round) {
        Progress progress = gang.progress();
        QueueAccount queue = requireNonNull(gang.queue());
        Minimum unseated = gang.unseated();
        Minimum next = unseated.isMet() ? Minimum.ONE : unseated;
        Need need = Need.of(gang, next, wanting, policy);
        Minimum lacking = need.lacking(Need.Supply::count);
        if (progress.admitted && !lacking.isMet()) {
            leaveLine(gang, round);
            Wait refusal = Obstacles.refusal(gang);
            if (refusal != null
                    || unseated.isMet()
                    || gang.isOver()
                    || (wanting.isEmpty() && gang.started() >= gang.minimum().total())) {
                progress.lackingSince = null;
                return refusal;
            }
            Wait misfit = gang.forecast().exists() ? null : misfits.ofMinResources(queue, gang.minResources());
            return misfit != null && gang.roster().isEmpty()
                    ? misfit
                    : Obstacles.afterGrace(Obstacles.tooFewPods(gang, lacking), gang, round);
        }
        progress.lackingSince = null;
        reservations.follow(gang, unseated.isMet() ? null : need, round);
        boolean unlikeOthers = progress.owedTurn
                || progress.isReserving()
                || !gang.arrangement().isNone()
                || !progress.movedOff.isEmpty()
                || (!gang.used().isZero() && need.isEntangled());
        boolean mayChoose = !leeway.isNone()
                && lacking.isMet()
                && round.isDue(progress.gpusRestUntil, gang)
                && !cluster.gpuChoices().isBeingReplaced(gang);
        var particulars = new Line.Particulars(
                unlikeOthers ? new Line.Sole(gang, gang.arrangement()) : null,
                gates.isNewcomer(gang, queue),
                resourceQuotas.ask(gang),
                claims.footing(gang, need, round),
                mayChoose ? leeway : Leeway.NONE,
                gang.architectures().isSingle() ? gang.architectureInUse() : null,
                bookings.stake(gang, need, round));
        var key = new Line.Key(
                queue,
                lacking.isMet() ? need : Need.NONE,
                gang.isPartial() || progress.owedTurn,
                progress.admitted ? null : gang.minResources(),
                particulars);
        double share = cluster.shareOf(gang.used());
        Line line = lines.join(
                key,
                new Standing(
                        gang,
                        cluster.gangs().priority(gang),
                        unseated.isMet(),
                        share,
                        group.created(),
                        gang.conduct()));
        if (!gang.used().isZero()) {
            sizedByNodes.add(gang);
        }
        // A newcomer at the head of the line may outrank those that the room is held for.
        if (progress.owedTurn
                || (line.waitsFor(Wait.Reason.HELD_FOR_OTHERS) && line.first().equals(gang))) {
            lines.wake(line);
        }
        return line.wait != null ? line.wait : progress.wait;
    }
}

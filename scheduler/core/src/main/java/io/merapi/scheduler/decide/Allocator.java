package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.GangFailure;
import io.merapi.scheduler.model.Minimum;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Attempt;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.plugins.QueueStanding;
import io.merapi.scheduler.report.Inquiry;
import io.merapi.scheduler.reserving.IdleBudgets;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.shares.Shares;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;

/**
 * Hands out room under one set of rules. Admission and placement share one order, so a gang does not lose its turn for not
 * having been admitted, or for its pods not existing yet.
 */
public final class Allocator {
    private record Turn(Line line, QueueStanding standing) {}

    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Lines lines;
    private final Review review;
    private final Verdicts verdicts;
    private final Alarms alarms;
    private final Gates gates;
    private final PriorityQuotas priorityQuotas;
    private final ResourceQuotas resourceQuotas;
    private final Holds holds;
    private final HoldLimits holdLimits;
    private final BookedRoom bookedRoom;
    private final Takeovers takeovers;
    private final Reservations reservations;
    private final Claims claims;
    private final GpuChooser chooser;
    private final Backfill backfill;
    private final Outlook outlook;
    private final Shuffle shuffle;
    private final Overbookings overbookings;

    public Allocator(Cluster cluster) {
        this.cluster = cluster;
        this.policy = new Policy(cluster);
        this.placer = new Placer(cluster, policy);
        this.lines = new Lines(policy);
        this.resourceQuotas = new ResourceQuotas(cluster, policy, lines);
        this.priorityQuotas = new PriorityQuotas(cluster);
        this.gates = new Gates(cluster, policy, lines, resourceQuotas);
        this.holds = new Holds(cluster, lines);
        var holdShares = new HoldShares(cluster, policy, placer);
        var bookings = new Bookings(cluster, policy, placer, holds, holdShares);
        this.bookedRoom = new BookedRoom(cluster, policy, placer, lines, bookings, holdShares);
        this.verdicts = new Verdicts(cluster, policy, placer, gates, bookedRoom);
        this.takeovers = new Takeovers(cluster, policy, placer, holds);
        var budgets = new IdleBudgets();
        this.reservations = new Reservations(cluster, policy, placer, lines, holds, budgets);
        this.holdLimits =
                new HoldLimits(cluster, holds, reservations, budgets, new Idleness(cluster, placer, lines, verdicts));
        this.chooser = new GpuChooser(cluster, policy, placer, verdicts);
        this.claims = new Claims(cluster, policy, placer, lines, verdicts, reservations, takeovers, chooser);
        this.backfill = new Backfill(cluster, policy, placer, lines, verdicts, reservations);
        this.outlook = new Outlook(cluster, policy, placer, lines, reservations);
        this.shuffle = new Shuffle(cluster, policy);
        this.overbookings = new Overbookings(cluster, policy);
        var seating = new Seating(cluster, policy, placer, takeovers, holds);
        this.review = new Review(
                cluster,
                policy,
                lines,
                new Review.Followers(
                        seating,
                        takeovers,
                        reservations,
                        gates,
                        resourceQuotas,
                        priorityQuotas,
                        bookings,
                        claims,
                        backfill,
                        outlook));
        this.alarms = new Alarms(cluster, policy, lines, review, seating, reservations);
    }

    public Shares shares() {
        return new Shares(cluster, policy, placer);
    }

    /** Empty unless the gang is in a line. */
    public Optional<Inquiry> inquire(Gang gang) {
        return Optional.ofNullable(lines.of(gang))
                .map(line -> new Inquiries(cluster, policy, placer, lines, holds).about(gang, line));
    }

    /** Goes on until nothing more can be done. */
    public void run(Round round) {
        List<String> namespaces = cluster.takeChangedQuotas();
        resourceQuotas.quotasChanged(namespaces);
        priorityQuotas.quotasChanged(namespaces);
        while (reviewChanged(round)
                || priorityQuotas.update(round)
                || resourceQuotas.handOut(round)
                || reservations.resume(round)
                || serveLines(round)
                || reservations.grant(round, gang -> admitOverdue(gang, round))
                || lendReserved(round)
                || holdLimits.enforce(round)
                || admitAhead(round)
                || overbookings.repair(round)
                || shuffle.run(round)
                || outlook.update(round)) {
            // Each step is taken only when those before it have nothing left to do.
        }
        alarms.reset();
        holds.wakeAtNextEnd(round);
        reservations.wakeWhenAffordable(round);
    }

    private boolean reviewChanged(Round round) {
        holds.expire();
        holdLimits.followDepartures(round);
        alarms.ring();
        List<Gang> changed = cluster.gangs().takeChanged();
        changed.forEach(gang -> GangFailure.handle(gang, () -> review.review(gang, round)));
        return !changed.isEmpty();
    }

    private boolean serveLines(Round round) {
        gates.ring();
        bookedRoom.ring(round);
        claims.ring(round);
        if (!lines.anyAwake()) {
            return false;
        }
        Line urgent = lines.firstUrgent();
        if (urgent != null) {
            serve(urgent, round);
        } else {
            serveQueues(round);
        }
        return true;
    }

    /** Each turn gives one gang its minimum, or one more pod, and then its queue takes a new place in the order. */
    private void serveQueues(Round round) {
        List<QueueAccount> queues = lines.awakeQueues();
        if (queues.size() == 1) {
            Line line = lines.firstOf(queues.getFirst());
            while (line != null && serve(line, round)) {
                line = lines.firstOf(queues.getFirst());
            }
            return;
        }
        Shares shares = shares();
        Comparator<Turn> order = Comparator.comparing(Turn::standing, policy::compareQueues);
        boolean byTree = policy.ordersQueuesByTree();
        Collection<Turn> turns = byTree ? new ArrayList<>() : new PriorityQueue<>(order);
        queues.forEach(queue -> nextTurn(queue, shares, round).ifPresent(turns::add));
        while (!turns.isEmpty()) {
            Turn turn = turns instanceof PriorityQueue<Turn> heap ? heap.element() : Collections.min(turns, order);
            turns.remove(turn);
            if (!serve(turn.line(), round)) {
                return;
            }
            nextTurn(turn.line().key.queue(), shares, round).ifPresent(turns::add);
        }
    }

    /** A queue stands in the order for the first thing that it could really use. */
    private Optional<Turn> nextTurn(QueueAccount queue, Shares shares, Round round) {
        for (Line line = lines.firstOf(queue); line != null; line = lines.firstOf(queue)) {
            if (!staysAsleep(line)) {
                try (var _ = Reservations.setAside(reservations.unheeded(line))) {
                    Attempt attempt = attempt(line);
                    if (verdicts.mayStart(line, attempt)
                            || chooser.better(line, attempt) != null
                            || mayClaim(line, attempt, round)) {
                        return Optional.of(new Turn(line, shares.standing(queue, line.asked, line.pools)));
                    }
                    block(line, attempt);
                }
            }
        }
        return Optional.empty();
    }

    /** False if the turn changed more than its own gang, so that the others must be looked at before the next. */
    private boolean serve(Line line, Round round) {
        return GangFailure.handling(line.first(), () -> serveFirst(line, round));
    }

    private boolean serveFirst(Line line, Round round) {
        if (staysAsleep(line)) {
            return true;
        }
        Gang gang = line.first();
        boolean alone = gang.hold().reservation() == null
                && !line.key.queue().terms().manners().fifo();
        boolean won;
        try (var _ = Reservations.setAside(reservations.unheeded(line))) {
            Attempt attempt = attempt(line);
            GpuChooser.Option better = chooser.better(line, attempt);
            if (better != null) {
                chooser.adopt(line, better, round);
                // It comes back with another need, and the turn is still its own.
                gang.progress().owedTurn = true;
                return false;
            }
            won = verdicts.mayStart(line, attempt) && bookedRoom.place(line, attempt);
            if (won) {
                placeMoreExtras(gang, line);
            } else if (mayClaim(line, attempt, round) && claims.pursue(line, round)) {
                won = true;
                alone = false;
            } else {
                block(line, attempt);
            }
        }
        if (gang.progress().owedTurn) {
            settleOwedTurn(line, won, round);
        }
        if (won) {
            admit(gang, round);
            alarms.roomTaken();
        }
        return !won || alone;
    }

    private void settleOwedTurn(Line line, boolean won, Round round) {
        Gang gang = line.first();
        gang.progress().owedTurn = false;
        cluster.gangs().touch(gang);
        if (!won) {
            takeovers.end(gang, round);
            reservations.renew(line, round);
        }
    }

    /** Room was freed, but nothing that the line could use is left of it. */
    private boolean staysAsleep(Line line) {
        boolean stays = line.state == Line.State.STIRRING && !alarms.freedRoomMayHelp(line);
        if (stays) {
            lines.sleep(line);
        }
        return stays;
    }

    private Attempt attempt(Line line) {
        return line.attempt(placer, cluster.nodes());
    }

    private boolean mayClaim(Line line, Attempt attempt, Round round) {
        return claims.mayHelp(line, round) && verdicts.lacksOnlyRoom(line, attempt);
    }

    /**
     * A turn costs in proportion to the gang's tasks, so a large gang of very many tasks takes several extra pods in one. It can
     * pass its fair share by no more than a sixty-fourth.
     */
    private void placeMoreExtras(Gang gang, Line line) {
        Need need = line.key.need();
        int more = (int) Math.min(need.supplies().size() / 8, gang.used().get(ResourceIndex.PODS) / 64);
        if (more > 0
                && need.minimum().equals(Minimum.ONE)
                && gang.arrangement().divisions().isEmpty()) {
            Attempt batch = placer.attempt(
                    line.key.queue(), Need.of(new Minimum(more, Map.of()), gang.wanting(), policy.taskOrder(gang)));
            if (bookedRoom.against(line, batch) == null) {
                batch.place(gang);
            }
        }
    }

    private void block(Line line, Attempt attempt) {
        Wait cause = chooser.explain(line, verdicts.explain(line, attempt));
        Wait wait = cause.noting(cause.reason().isForRoom() ? line.protection : "");
        if (!wait.equals(line.wait)) {
            line.waitFor(wait, attempt.least());
            line.gangs.forEach(standing -> cluster.gangs().touch(standing.gang()));
        }
        lines.sleep(line);
    }

    private boolean lendReserved(Round round) {
        Gang gang = backfill.run(round);
        if (gang != null) {
            admit(gang, round);
        }
        return gang != null;
    }

    /** No nodes can be chosen for pods that are not known. The quota that it is promised keeps other groups out instead. */
    private boolean admitOverdue(Gang gang, Round round) {
        Line line = requireNonNull(lines.of(gang));
        boolean due = line.key.queue().ownBalance().promised().isZero() && verdicts.isWithinLimits(line);
        if (due) {
            admit(gang, round);
        }
        return due;
    }

    private boolean admitAhead(Round round) {
        boolean any = false;
        var refusals = new Refusals();
        for (Line line : lines.takeUnvoted()) {
            while (!refusals.cover(line) && !line.gangs.isEmpty() && verdicts.isLetThrough(line)) {
                if (!verdicts.mayWaitAdmitted(line)) {
                    refusals.add(line);
                    break;
                }
                admit(line.first(), round);
                any = true;
            }
        }
        return any;
    }

    private void admit(Gang gang, Round round) {
        gang.progress().admitted = true;
        review.review(gang, round);
    }
}

package io.merapi.scheduler.decide;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Attempt;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.NodeSet;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import java.time.Instant;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What the {@link Bookings} keep from a waiting gang. */
final class BookedRoom {
    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Lines lines;
    private final Bookings bookings;
    private final HoldShares shares;
    private boolean awaited;
    private @Nullable Instant nextRelease;

    BookedRoom(Cluster cluster, Policy policy, Placer placer, Lines lines, Bookings bookings, HoldShares shares) {
        this.cluster = cluster;
        this.policy = policy;
        this.placer = placer;
        this.lines = lines;
        this.bookings = bookings;
        this.shares = shares;
    }

    boolean isEmpty() {
        return bookings.sums().isEmpty();
    }

    /** Null if the line's first gang would leave the booked room free, or need not: it outranks the holders, is urgent, has a reservation, or is one of them. */
    @Nullable
    Wait against(Line line, Attempt attempt) {
        if (!mustHeed(line)) {
            return null;
        }
        NodeSet nodes = nodesOf(line);
        Amounts whole = line.key.particulars().stake().whole();
        Amounts asked = whole.fitsIn(nodes.allocatable()) ? attempt.least().max(whole) : attempt.least();
        // Shares are costly, and can only make the holds smaller.
        Integer scarce = scarce(line, nodes, asked, false) == null ? null : scarce(line, nodes, asked, true);
        if (scarce != null) {
            awaited = true;
            line.heldUntil = line.waitsFor(Wait.Reason.HELD_FOR_OTHERS)
                    ? line.heldUntil
                    : cluster.now().plus(Bookings.LIFETIME);
            if (line.heldUntil.isAfter(cluster.now())
                    && (nextRelease == null || line.heldUntil.isBefore(nextRelease))) {
                nextRelease = line.heldUntil;
            }
        }
        return scarce == null
                ? null
                : new Wait(
                        Wait.Reason.HELD_FOR_OTHERS,
                        "waiting for free " + cluster.resources().name(scarce)
                                + " that is not held for the pods that running groups have yet to create, by their minResources");
    }

    private boolean mustHeed(Line line) {
        Gang gang = line.first();
        // A group renews its hold by any change of its use, and must not keep a gang out for ever that way.
        boolean waitedOut = line.waitsFor(Wait.Reason.HELD_FOR_OTHERS) && !line.heldUntil.isAfter(cluster.now());
        boolean exempt = line.key.urgent() || gang.progress().isReserving() || waitedOut;
        return !isEmpty() && (!exempt || Bookings.isWaitingDriver(gang, line.key.need()));
    }

    private @Nullable Integer scarce(Line line, NodeSet nodes, Amounts asked, boolean withinShares) {
        Amounts held = sum(held(line, nodes, binding(line), withinShares));
        Amounts taken = asked.beyond(nodes.free().beyond(held));
        // A driver may outrank the holders. It must still fit whole, or neither group would be.
        boolean mustFitWhole = !line.key.particulars().stake().whole().isZero();
        return cluster.resources()
                .inOrder(mustFitWhole ? sum(held(line, nodes, Bookings.Kind::running, withinShares)) : held)
                .filter(resource -> taken.get(resource) > 0
                        && !line.key.particulars().stake().booked().contains(resource))
                .findFirst()
                .orElse(null);
    }

    private Predicate<Bookings.Kind> binding(Line line) {
        int priority = cluster.gangs().priority(line.first());
        return kind -> kind.running() && kind.priority() >= priority;
    }

    /** Places a gang that may start. If it may use more nodes than some holders, it leaves their room alone if it can. */
    boolean place(Line line, Attempt attempt) {
        if (!mustHeed(line) || !line.key.particulars().stake().booked().isEmpty()) {
            return attempt.place(line.first());
        }
        NodeSet nodes = nodesOf(line);
        Map<NodeState, Amounts> withheld = new LinkedHashMap<>();
        held(line, nodes, binding(line), false).forEach((where, amount) -> {
            if (!where.containsAll(nodes)
                    && !attempt.least().plus(amount).onlyBeyond(amount).fitsIn(where.free())) {
                Amounts left = amount;
                for (Iterator<NodeState> each = where.nodes().iterator(); !left.isZero() && each.hasNext(); ) {
                    NodeState node = each.next();
                    Amounts rest = left.beyond(node.free().beyond(withheld.getOrDefault(node, Amounts.NONE)));
                    if (!rest.equals(left)) {
                        withheld.merge(node, left.minus(rest), Amounts::plus);
                    }
                    left = rest;
                }
            }
        });
        withheld.forEach((node, room) -> cluster.seats().withhold(node, room, 1));
        try {
            if (!withheld.isEmpty()
                    && placer.attempt(line.key.queue(), line.key.need()).place(line.first())) {
                return true;
            }
        } finally {
            withheld.forEach((node, room) -> cluster.seats().withhold(node, room, -1));
        }
        return attempt.place(line.first());
    }

    /** Where the pods that these minResources cover will go, by the same rule as for a running group. */
    NodeSet nodesForTheRest(Line line, Amounts minResources) {
        NodeSet nodes = nodesOf(line);
        return cluster.resources().withoutDerived(minResources).fitsIn(nodes.allocatable())
                ? nodes
                : NodeSet.of(placer, line.pools, List.of());
    }

    /** What is promised on these nodes to pods that are yet to come, as far as the line must heed it. */
    Amounts promisedOn(NodeSet nodes, Line line) {
        awaited |= !isEmpty();
        return sum(held(line, nodes, _ -> true, true));
    }

    /** The same, within the capability of {@code owner}. */
    Amounts promisedUnder(QueueAccount owner, Line line) {
        return shares.promisedUnder(owner, line.key.queue());
    }

    private NodeSet nodesOf(Line line) {
        // Classes must not split while sets of them are compared.
        bookings.sums()
                .values()
                .forEach(own -> own.keySet().forEach(kind -> kind.scope().forEach(placer::pools)));
        return NodeSet.of(
                placer,
                line.pools,
                line.key.need().supplies().stream().map(Need.Supply::shape).toList());
    }

    /** How much is held on each part of these nodes. A hold falls on them only as far as it does not fit on its other nodes. */
    private Map<NodeSet, Amounts> held(
            Line line, NodeSet nodes, Predicate<Bookings.Kind> counted, boolean withinShares) {
        Map<NodeSet, Amounts> byScope = new LinkedHashMap<>();
        bookings.sums().forEach((queue, own) -> {
            List<Pool> reach = policy.reach(queue, cluster.nodes());
            Amounts taken = Amounts.NONE;
            for (var sum : own.entrySet()) {
                List<Shape> pods = sum.getKey().scope();
                NodeSet scope = NodeSet.of(placer, reach, pods)
                        .where(each -> !pods.isEmpty() || !each.pool().isTainted() || nodes.contains(each));
                if (counted.test(sum.getKey()) && scope.overlaps(nodes)) {
                    Amounts amount = sum.getValue();
                    if (withinShares && shares.limits(queue, line.key.queue())) {
                        amount = amount.min(shares.unused(queue, scope.pools(), wanted(line))
                                .beyond(taken));
                    }
                    taken = taken.plus(amount);
                    byScope.merge(scope, amount, Amounts::plus);
                }
            }
        });
        Map<NodeSet, Amounts> held = new LinkedHashMap<>();
        byScope.forEach((scope, amount) -> {
            NodeSet shared = scope.where(nodes::contains);
            Amounts here =
                    amount.beyond(scope.where(each -> !nodes.contains(each)).free());
            held.merge(shared, scope.containsAll(nodes) ? here : here.min(shared.free()), Amounts::plus);
        });
        return held;
    }

    /** What each queue wants for pods that are not known. */
    private Map<QueueAccount, Amounts> wanted(Line line) {
        Map<QueueAccount, Amounts> wanted = new HashMap<>();
        bookings.sums().forEach((queue, own) -> wanted.put(queue, sum(own)));
        Amounts whole = line.minResources().max(line.key.particulars().stake().whole());
        wanted.merge(line.key.queue(), whole.beyond(line.key.need().least()), Amounts::plus);
        wanted.values().removeIf(Amounts::isZero);
        return wanted;
    }

    private static Amounts sum(Map<?, Amounts> amounts) {
        return amounts.values().stream().reduce(Amounts.NONE, Amounts::plus);
    }

    /** Wakes the lines that a hold may no longer keep waiting. */
    void ring(Round round) {
        boolean eased = bookings.takeEased();
        boolean released = nextRelease != null && !nextRelease.isAfter(round.now());
        if (shares.takeOutdated(round, !lines.all().isEmpty()) || (eased && awaited) || released) {
            lines.wake(line -> line.waitsFor(Wait.Reason.HELD_FOR_OTHERS)
                    || (line.awaitsAdmission() && line.waitsForRoom() && line.scarce == null));
            awaited = false;
            nextRelease = null;
        }
        if (nextRelease != null && !lines.all().isEmpty()) {
            round.wakeBy(nextRelease);
        }
    }
}

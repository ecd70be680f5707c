package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.claims.Grant;
import io.merapi.scheduler.claims.Use;
import io.merapi.scheduler.resources.Amounts;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The one place where room is taken and given back. */
public final class Seats {
    private final Nodes nodes;
    private final Queues queues;
    private final Circles circles;
    private final Ledgers ledgers;
    private final Set<NodeState> vacated = new HashSet<>();
    private final List<Departure> departures = new ArrayList<>();
    private long arrivals;
    private long releases;

    Seats(Nodes nodes, Queues queues, Circles circles, Ledgers ledgers) {
        this.queues = queues;
        this.nodes = nodes;
        this.circles = circles;
        this.ledgers = ledgers;
    }

    /** The nodes on which room has been given back, to them or to a queue, since the last call. */
    public Set<NodeState> takeVacated() {
        Set<NodeState> taken = Set.copyOf(vacated);
        vacated.clear();
        return taken;
    }

    /** The bound pods that have left since the last call. */
    public List<Departure> takeDepartures() {
        List<Departure> taken = List.copyOf(departures);
        departures.clear();
        return taken;
    }

    /** Rises whenever a seat is given back, other than one on trial. */
    public long releases() {
        return releases;
    }

    /** Rises whenever a pod of some circle takes a seat or starts to leave it, which may be what another pod was waiting for. */
    long arrivals() {
        return arrivals;
    }

    /** Keeps room for a gang, with the volumes and devices that the pod would use there. */
    public Seat hold(NodeState node, Slot slot, Gang gang) {
        var seat = new Seat(node, slot, gang, Seat.State.HELD);
        if (slot.bonds().ties().hasClaims()) {
            seat.grants = ledgers.take(slot.bonds().ties(), node.facts());
        }
        return enter(seat);
    }

    /** Counts a pod that is bound. */
    Seat occupy(String node, Member pod) {
        var seat = new Seat(nodes.named(node), pod.slot(), gangOf(pod), Seat.State.TAKEN);
        seat.pod = pod;
        arrive(seat);
        return enter(seat);
    }

    static @Nullable Gang gangOf(Member pod) {
        return pod.lost ? null : pod.gang;
    }

    /** A reservation keeps no volumes or devices: they are chosen when the gang starts. */
    public void reserve(Seat seat) {
        lift(seat);
        releaseGrants(seat);
        seat.state = Seat.State.RESERVED;
        restore(seat);
    }

    public void vacate(Seat seat) {
        Member pod = seat.pod;
        if (seat.claimsWritten && seat.state == Seat.State.HELD && pod != null) {
            seat.grants.forEach(grant -> ledgers.undo(grant, pod.ref()));
        }
        Pool pool = seat.node().pool();
        if (seat.state == Seat.State.TAKEN && pod != null && pool != null) {
            departures.add(new Departure(pool, seat.queue, seat.request(), pod.since()));
        }
        releases++;
        leaveFormerQueue(seat);
        undo(seat);
        vacated.add(seat.node());
    }

    /** Gives back a seat that nothing else has had the chance to miss. */
    public void undo(Seat seat) {
        lift(seat);
        releaseGrants(seat);
        nodes.forgetIfUnused(seat.node());
    }

    /** Takes a seat out of all books, to see what would fit without it. It must be restored within the same decision. */
    public void lift(Seat seat) {
        charge(seat, -1);
        seat.node().seats.remove(seat);
        unlist(seat);
    }

    public void restore(Seat seat) {
        seat.node().seats.add(seat);
        charge(seat, 1);
        list(seat);
    }

    /** Follows a change of the pod's bonds, and lets its claims count as a bound pod's once it is one. */
    void rebond(Seat seat, Bonds bonds, boolean bound) {
        if (!seat.bonds.equals(bonds) || (bound && !seat.grants.isEmpty())) {
            if (!bonds.circles().containsAll(seat.bonds.circles())) {
                vacated.add(seat.node());
            }
            unlist(seat);
            if (bound) {
                releaseGrants(seat);
            }
            seat.bonds = bonds;
            list(seat);
            arrive(seat);
        }
    }

    void setHeld(Seat seat, boolean held) {
        Seat.State state = held ? Seat.State.HELD : Seat.State.TAKEN;
        if (seat.state != state) {
            seat.state = state;
            arrive(seat);
            if (seat.queue != null) {
                seat.queue.post(Balance.ofHeld(seat.request()), held ? 1 : -1);
            }
            Member pod = seat.pod;
            if (pod != null && pod.facts.node().isEmpty()) {
                // The charge is fixed as the bind is sent, and is open again if the bind is refused.
                pod.boundQueue = held || seat.queue == null ? "" : seat.queue.name();
            }
            recharge(seat);
        }
    }

    /** Moves the charge for a seat to the queue that it belongs to now, if that is another. */
    void recharge(Seat seat) {
        QueueAccount queue = queueOf(seat);
        if (!Objects.equals(queue, seat.queue) || seat.inFormerQueue != isFormer(queue, seat)) {
            leaveFormerQueue(seat);
            charge(seat, -1);
            assignQueue(seat);
            charge(seat, 1);
            vacated.add(seat.node());
        }
    }

    private @Nullable QueueAccount queueOf(Seat seat) {
        Member pod = seat.pod;
        if (pod != null && seat.state == Seat.State.TAKEN) {
            return queues.named(Charges.queueOf(pod));
        }
        return seat.gang == null ? null : seat.gang.queue;
    }

    private static boolean isFormer(@Nullable QueueAccount queue, Seat seat) {
        return queue != null && seat.gang != null && !queue.equals(seat.gang.queue);
    }

    private void assignQueue(Seat seat) {
        seat.queue = queueOf(seat);
        seat.inFormerQueue = isFormer(seat.queue, seat);
        if (seat.inFormerQueue) {
            requireNonNull(seat.queue).countFormerOccupant(requireNonNull(seat.gang), 1);
        }
    }

    private static void leaveFormerQueue(Seat seat) {
        if (seat.inFormerQueue) {
            requireNonNull(seat.queue).countFormerOccupant(requireNonNull(seat.gang), -1);
            seat.inFormerQueue = false;
        }
    }

    /**
     * Whether the room is really there. A seat may be won while its last pods are leaving, and so may those of other gangs, which
     * then make the same test.
     */
    public boolean isClear(Seat seat) {
        NodeState node = seat.node();
        if (node.used.fitsIn(node.allocatable())) {
            return true;
        }
        Amounts others = node.roomOf(other -> !other.equals(seat)
                && switch (other.state) {
                    case TAKEN -> true;
                    case HELD ->
                        Objects.equals(other.gang, seat.gang)
                                || requireNonNull(other.gang).progress().takeover == null;
                    case RESERVED -> false;
                });
        return seat.request().fitsIn(node.allocatable().minus(others));
    }

    /** The gangs that hold room which the node no longer has, and will not have again. Other schedulers do not know of holds. */
    List<Gang> crowdedOut(NodeState node) {
        if (node.cohort == null || node.used.fitsIn(node.allocatable())) {
            return List.of();
        }
        Amounts left =
                node.allocatable().minus(node.roomOf(seat -> seat.state == Seat.State.TAKEN && !seat.isLeaving()));
        boolean held = node.roomOf(seat -> seat.state == Seat.State.HELD).fitsIn(left);
        boolean reserved = node.roomOf(seat -> seat.state == Seat.State.RESERVED)
                .fitsIn(node.allocatable().minus(node.roomOf(seat -> seat.queue == null && !seat.isLeaving())));
        return holders(
                node,
                seat -> (seat.state == Seat.State.HELD && !held) || (seat.state == Seat.State.RESERVED && !reserved));
    }

    static List<Gang> holders(NodeState node, Predicate<Seat> which) {
        return node.seats.stream()
                .filter(which)
                .map(seat -> requireNonNull(seat.gang))
                .distinct()
                .toList();
    }

    private Seat enter(Seat seat) {
        assignQueue(seat);
        restore(seat);
        return seat;
    }

    void arrive(Seat seat) {
        arrivals += seat.bonds.circles().isEmpty() ? 0 : 1;
    }

    private void list(Seat seat) {
        if (!seat.bonds.isNone()) {
            circles.enter(seat);
            if (seat.state == Seat.State.TAKEN && seat.grants.isEmpty()) {
                seat.counted = ledgers.count(seat.bonds.ties(), seat.node().name());
            }
        }
    }

    private void unlist(Seat seat) {
        if (!seat.bonds.isNone()) {
            circles.leave(seat);
            seat.counted.forEach(Use::release);
            seat.counted = List.of();
        }
    }

    private static void releaseGrants(Seat seat) {
        seat.grants.forEach(Grant::release);
        seat.grants = List.of();
    }

    /** Makes free room look used, or with -1 free again, so that a placement goes elsewhere. It must be undone within the same decision. */
    public void withhold(NodeState node, Amounts room, int sign) {
        Amounts freeBefore = node.free();
        node.used = node.used.plus(room, sign);
        reindex(node, node.unqueued, freeBefore);
    }

    static void charge(Seat seat, int sign) {
        NodeState node = seat.node();
        Pool pool = node.pool();
        Amounts unqueuedBefore = node.unqueued;
        Amounts freeBefore = node.free();
        node.used = node.used.plus(seat.request(), sign);
        if (seat.state != Seat.State.RESERVED) {
            if (seat.gang != null) {
                seat.gang.used = seat.gang.used.plus(seat.request(), sign);
            }
            if (seat.queue == null) {
                node.unqueued = node.unqueued.plus(seat.request(), sign);
            } else {
                seat.queue.charge(pool, seat, sign);
            }
        }
        reindex(node, unqueuedBefore, freeBefore);
    }

    private static void reindex(NodeState node, Amounts unqueuedBefore, Amounts freeBefore) {
        Pool pool = node.pool();
        if (pool != null) {
            pool.reindex(node, unqueuedBefore);
        }
        for (Region region : node.regions) {
            region.free = region.free.minus(freeBefore).plus(node.free());
        }
    }
}

package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.function.BiPredicate;

/**
 * The room that is kept for a gang's unbound pods. Every placement starts as a held seat; the seats become binds, all at once,
 * when enough of them have a pod. A seat is open while its pod does not exist yet.
 */
public final class Hold {
    private final Gang gang;
    private final Nodes nodes;
    private final Map<String, Deque<Seat>> open = new LinkedHashMap<>();
    private int openSeats;

    Hold(Gang gang, Nodes nodes) {
        this.gang = gang;
        this.nodes = nodes;
    }

    public boolean isEmpty() {
        return openSeats == 0
                && gang.roster().count(Stage.SEATED) == 0
                && gang.roster().count(Stage.REFUSED_SEATED) == 0;
    }

    public int openSeats() {
        return openSeats;
    }

    public int openSeats(String role) {
        Deque<Seat> seats = open.get(role);
        return seats == null ? 0 : seats.size();
    }

    /** Gives a seat to the first waiting pod of the slot, or keeps it open. */
    public void add(Slot slot, Seat seat) {
        NavigableSet<Member> waiting = gang.roster().waiting().get(slot);
        if (waiting == null) {
            open.computeIfAbsent(slot.role(), _ -> new ArrayDeque<>()).add(seat);
            openSeats++;
        } else {
            Member pod = waiting.first();
            pod.seat = seat;
            gang.roster().move(pod, Stage.SEATED);
        }
    }

    /** Gives open seats to the pods that have come since. False if a pod turned out not to suit the seat kept for it. */
    public boolean seatNewcomers(BiPredicate<Shape, Seat> suits) {
        for (Slot slot : List.copyOf(gang.roster().waiting().keySet())) {
            while (openSeats(slot.role()) > 0 && gang.roster().waiting().containsKey(slot)) {
                Deque<Seat> seats = requireNonNull(open.get(slot.role()));
                if (!suits.test(slot.shape(), seats.getFirst())) {
                    return false;
                }
                openSeats--;
                add(slot, seats.removeFirst());
            }
        }
        return true;
    }

    /** Gives back the open seats that no pod will come for. */
    public void keepOpenOnly(Map<String, Integer> outstanding) {
        open.forEach((role, seats) -> {
            while (seats.size() > outstanding.getOrDefault(role, 0)) {
                nodes.vacate(seats.removeLast());
                openSeats--;
            }
        });
    }

    /** Counts a seated pod as bound from now on, and returns its node. */
    public String assume(Member pod) {
        Seat seat = requireNonNull(pod.seat);
        nodes.setHeld(seat, false);
        pod.forgetReports();
        gang.roster().move(pod, Stage.ASSUMED);
        return seat.node().name();
    }

    /** Ends the rest of a pod whose bind was refused. */
    public void retry(Member pod) {
        gang.roster().move(pod, pod.seat == null ? Stage.WAITING : Stage.SEATED);
    }

    public void unseat(Member pod) {
        nodes.vacate(requireNonNull(pod.seat));
        pod.seat = null;
        gang.roster().move(pod, pod.stage == Stage.SEATED ? Stage.WAITING : Stage.REFUSED);
    }

    public void release() {
        keepOpenOnly(Map.of());
        gang.roster().in(Set.of(Stage.SEATED, Stage.REFUSED_SEATED)).forEach(this::unseat);
    }
}

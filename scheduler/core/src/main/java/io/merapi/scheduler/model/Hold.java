package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The room that is kept for a gang's unbound pods. Every placement starts as a held seat; the seats become binds, all at once,
 * when enough of them have a pod. A seat is open while its pod does not exist yet.
 */
public final class Hold {
    private final Gang gang;
    private final Seats books;
    private final Map<Lot, Deque<Seat>> open = new LinkedHashMap<>();
    private final List<Seat> vacancies = new ArrayList<>();
    private final Map<String, Integer> openByRole = new HashMap<>(0);
    private int openSeats;
    private Instant vacantSince = Instant.MIN;
    private @Nullable Reservation reservation;

    Hold(Gang gang, Seats books) {
        this.gang = gang;
        this.books = books;
    }

    /** Whether no pod, present or forecast, has a seat. */
    public boolean isEmpty() {
        return openSeats == 0
                && gang.roster().count(Stage.SEATED) == 0
                && gang.roster().count(Stage.REFUSED_SEATED) == 0;
    }

    public int openSeats() {
        return openSeats;
    }

    public int openSeats(String role) {
        return openByRole.getOrDefault(role, 0);
    }

    int openSeats(Lot lot) {
        Deque<Seat> seats = open.get(lot);
        return seats == null ? 0 : seats.size();
    }

    private void count(Lot lot, int change) {
        openSeats += change;
        openByRole.merge(lot.role(), change, Integer::sum);
    }

    /** Gives a seat to the first waiting pod of the slot, or keeps it open. */
    public void add(Slot slot, Seat seat) {
        NavigableSet<Member> waiting = gang.roster().waiting().get(slot);
        if (waiting == null) {
            open.computeIfAbsent(slot.lot(), _ -> new ArrayDeque<>()).add(seat);
            count(slot.lot(), 1);
        } else {
            Member pod = waiting.first();
            pod.seat = seat;
            seat.pod = pod;
            gang.roster().move(pod, Stage.SEATED);
        }
    }

    /** Gives open seats to the pods that have come since. False if a pod turned out not to suit the seat kept for it. */
    public boolean seatNewcomers(BiPredicate<Slot, Seat> suits) {
        for (Slot slot : List.copyOf(gang.roster().waiting().keySet())) {
            while (openSeats(slot.lot()) > 0 && gang.roster().waiting().containsKey(slot)) {
                Deque<Seat> seats = requireNonNull(open.get(slot.lot()));
                if (!suits.test(slot, seats.getFirst())) {
                    return false;
                }
                count(slot.lot(), -1);
                add(slot, seats.removeFirst());
            }
        }
        return true;
    }

    /** Gives back the open seats that no pod will come for. */
    public void keepOpenOnly(Map<Lot, Integer> outstanding) {
        open.forEach((lot, seats) -> {
            while (seats.size() > outstanding.getOrDefault(lot, 0)) {
                books.vacate(seats.removeLast());
                count(lot, -1);
            }
        });
    }

    /** Counts a seated pod as bound from now on, and returns its node. */
    public String assume(Member pod, Instant now) {
        pod.assumedAt = now;
        gang.noteStart(now);
        Seat seat = requireNonNull(pod.seat);
        books.setHeld(seat, false);
        pod.forgetReports();
        gang.roster().move(pod, Stage.ASSUMED);
        return seat.node().name();
    }

    /** Ends the rest of a pod whose bind was refused. */
    public void retry(Member pod) {
        gang.roster().move(pod, pod.seat == null ? Stage.WAITING : Stage.SEATED);
    }

    public void unseat(Member pod) {
        books.vacate(requireNonNull(pod.seat));
        pod.seat = null;
        gang.roster().move(pod, pod.stage == Stage.SEATED ? Stage.WAITING : Stage.REFUSED);
    }

    public void release() {
        keepOpenOnly(Map.of());
        gang.roster().in(Set.of(Stage.SEATED, Stage.REFUSED_SEATED)).forEach(this::unseat);
    }

    /** Gives back everything, for whatever cause it was held. */
    void releaseAll() {
        release();
        releaseVacancies();
        setReservation(null);
    }

    Stream<Seat> open() {
        return open.values().stream().flatMap(Deque::stream);
    }

    /** Those of its seated pods, and the open ones. */
    public List<Seat> seats() {
        return Stream.concat(
                        gang.roster()
                                .some(Set.of(Stage.SEATED, Stage.REFUSED_SEATED))
                                .map(pod -> requireNonNull(pod.seat)),
                        open())
                .toList();
    }

    public @Nullable Reservation reservation() {
        return reservation;
    }

    public void setReservation(@Nullable Reservation next) {
        if (reservation != null) {
            reservation.end();
        }
        reservation = next;
    }

    /** Keeps the room of a lost member for its replacement. */
    void keepVacancy(Seat lost, Shape shape, Instant now) {
        vacancies.add(books.hold(lost.node(), new Slot(lost.role(), 0, shape, Bonds.NONE), gang));
        vacantSince = now;
    }

    /** When it last lost a member whose room is still kept. */
    public @Nullable Instant vacantSince() {
        return vacancies.isEmpty() ? null : vacantSince;
    }

    List<Seat> vacancies() {
        return List.copyOf(vacancies);
    }

    public void releaseVacancies() {
        vacancies.forEach(books::vacate);
        vacancies.clear();
    }
}

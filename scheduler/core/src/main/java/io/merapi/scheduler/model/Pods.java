package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.Tenure;
import io.merapi.scheduler.facts.Ties;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps pods and their seats in step with what the watches and the replies say. */
public final class Pods {

    private final Gangs gangs;
    private final Shapes shapes;
    private final Seats seats;
    private final Circles circles;
    private final Charges charges;
    private final Map<String, Member> byUid = new HashMap<>();
    private final Set<Member> leaving = new LinkedHashSet<>();
    private final Map<Member, Instant> latecomers = new LinkedHashMap<>();
    private long movements;

    Pods(Gangs gangs, Shapes shapes, Seats seats, Circles circles, Charges charges) {
        this.charges = charges;
        this.gangs = gangs;
        this.shapes = shapes;
        this.seats = seats;
        this.circles = circles;
    }

    public Collection<Member> all() {
        return byUid.values();
    }

    /** The seats that will be free soon, without anything more being done. */
    public List<Seat> emptying(Instant now) {
        return leaving.stream()
                .filter(pod -> pod.isAboutToLeave(now))
                .flatMap(pod -> Stream.ofNullable(pod.seat))
                .toList();
    }

    /** The pods that appeared on a node where no seat was kept for them, and when. Whoever looks into them takes them out. */
    public Map<Member, Instant> latecomers() {
        return latecomers;
    }

    long movements() {
        return movements;
    }

    /** Stops counting on a bound pod whose eviction is decided. */
    public void evict(Member pod) {
        Gang gang = requireNonNull(pod.gang);
        pod.evicted = true;
        gang.roster().move(pod, Stage.LEAVING);
        leaving.add(pod);
        gangs.touch(gang);
    }

    /** For a bind that was decided on an earlier model, and that the watch has not shown yet. */
    public void resumeBind(String uid, String node, String queue, Instant now) {
        withGang(uid, (pod, gang) -> {
            if (pod.seat == null) {
                pod.assumedAt = now;
                pod.boundQueue = queue;
                leaving.remove(pod);
                gang.roster().move(pod, Stage.ASSUMED);
                gang.noteStart(now);
                pod.seat = seats.occupy(node, pod);
            }
        });
    }

    /** The same for an eviction. */
    public void resumeEviction(String uid) {
        withGang(uid, (pod, _) -> {
            if (Stage.CONFIRMED.contains(pod.stage)) {
                evict(pod);
            }
        });
    }

    /** Counts on an evicted pod again. */
    public void reprieve(Member pod, Instant now) {
        if (pod.equals(byUid.get(pod.ref().uid()))) {
            pod.evicted = false;
            update(pod.facts, now);
        }
    }

    void update(PodFacts facts, Instant now) {
        Member known = byUid.get(facts.ref().uid());
        String group = Charges.groupOf(known, facts);
        Gang gang = group.isEmpty() && !facts.node().isEmpty()
                ? null
                : gangs.named(facts.ref().namespace(), group);
        Shape shape = shapes.of(
                gang == null || !facts.node().isEmpty()
                        ? facts.needs()
                        : facts.needs().on(gang.architectures.names()));
        Member pod = known != null ? known : new Member(facts, shape);
        byUid.put(facts.ref().uid(), pod);
        Gang before = pod.gang;
        Slot was = pod.slot();
        Stage stageBefore = pod.stage;
        Tenure tenureBefore = pod.facts.tenure();
        if (pod.seat != null && facts.status() == PodFacts.Status.TERMINATING && pod.facts.status() != facts.status()) {
            // Topology spread stops counting it now, though its room is not free yet.
            seats.arrive(pod.seat);
        }
        if (before != null) {
            before.roster().remove(pod);
        }
        circles.use(facts.ties(), 1);
        circles.use(known == null ? Ties.NONE : pod.facts.ties(), -1);
        pod.facts = facts.sharing(shape.needs(), shapes.of(facts.ties()));
        pod.shape = shape;
        pod.part = gang == null ? Part.MEMBER : Part.of(facts.labels());
        pod.gang = gang;
        pod.bonds = Bonds.of(
                pod.facts.ties(),
                circles.containing(facts),
                gang == null ? null : gang.arrangement().subGroupOf(facts.labels()));
        pod.stage = stage(
                pod,
                Objects.equals(gang, before)
                        && was.role().equals(facts.role())
                        && was.priority() == facts.priority()
                        && was.shape().equals(shape)
                        && was.bonds().differOnlyInCircles(pod.bonds));
        boolean wasLost = pod.lost;
        charges.follow(pod, now);
        movements +=
                known == null || pod.lost != wasLost || pod.stage != stageBefore || !tenureBefore.equals(facts.tenure())
                        ? 1
                        : 0;
        if (pod.stage == Stage.LEAVING) {
            leaving.add(pod);
        } else if (stageBefore == Stage.LEAVING) {
            leaving.remove(pod);
        }
        Seat seatBefore = pod.seat;
        reseat(pod);
        if (pod.seat != null && (seatBefore == null || !seatBefore.node().equals(pod.seat.node()))) {
            latecomers.putIfAbsent(pod, now);
        }
        if (gang != null) {
            gang.roster().add(pod);
            gangs.touch(gang);
            if (!gang.equals(before)) {
                gangs.podArrived(gang, pod, now);
            }
            if (Stage.CONFIRMED.contains(pod.stage)) {
                gang.noteStart(pod.since());
            } else if (pod.seat == null) {
                keepPlace(pod, seatBefore, now);
            }
        }
        if (before != null) {
            gangs.forgetIfEmpty(before);
        }
        if (pod.seat != null) {
            gangs.releaseHolds(seats.crowdedOut(pod.seat.node()));
        }
    }

    /** Puts pods in the circles that have been drawn since they were last seen. */
    void followCircles(Instant now) {
        Predicate<String> stale = circles.takeStale();
        if (stale != null) {
            byUid.values().stream()
                    .filter(pod -> stale.test(pod.ref().namespace())
                            && !circles.containing(pod.facts).equals(pod.bonds.circles()))
                    .toList()
                    .forEach(pod -> update(pod.facts, now));
        }
    }

    /** For pods whose gang is in another queue now, or whose queue has come or gone. */
    void recharge(Collection<Member> pods, Instant now) {
        for (Member pod : pods) {
            if (pod.seat != null) {
                charges.follow(pod, now);
                seats.recharge(pod.seat);
            }
        }
    }

    /** Follows the pods that are being deleted on these nodes, which may be lost now or lost no longer, and those whose grace has ended. */
    void followLost(Set<String> changedNodes, Instant now) {
        if (!changedNodes.isEmpty()) {
            reconsider(
                    leaving.stream()
                            .filter(pod -> changedNodes.contains(pod.facts.node()))
                            .toList(),
                    now);
        }
        reconsider(charges.newlyLost(now), now);
    }

    /** For pods whose gang now asks something else of them. */
    void reconsider(List<Member> pods, Instant now) {
        pods.forEach(pod -> update(pod.facts, now));
    }

    private static Stage stage(Member pod, boolean unchanged) {
        return switch (pod.facts.status()) {
            case SUCCEEDED -> Stage.SUCCEEDED;
            case FAILED -> Stage.FAILED;
            case TERMINATING -> Stage.LEAVING;
            case GATED -> Stage.GATED;
            case PENDING, RUNNING -> {
                if (!pod.facts.node().isEmpty()) {
                    yield pod.evicted
                            ? Stage.LEAVING
                            : pod.facts.status() == PodFacts.Status.RUNNING ? Stage.RUNNING : Stage.BOUND;
                }
                if (!pod.facts.ours()) {
                    yield Stage.ELSEWHERE;
                }
                if (pod.stage != Stage.ASSUMED && pod.gang != null && pod.gang.gpus.passesOver(pod.facts)) {
                    yield Stage.LEAVING;
                }
                // An event from before our bind must not undo it.
                yield pod.stage == Stage.ASSUMED || (unchanged && Stage.UNPLACED.contains(pod.stage))
                        ? pod.stage
                        : Stage.WAITING;
            }
        };
    }

    private void reseat(Member pod) {
        Seat seat = pod.seat;
        if (pod.stage == Stage.ASSUMED || pod.stage.holdsSeat()) {
            seats.rebond(requireNonNull(seat), pod.bonds, false);
            return;
        }
        if (!Stage.UNPLACED.contains(pod.stage)) {
            pod.forgetWaiting();
        }
        String node = pod.facts.isFinished() ? "" : pod.facts.node();
        if (seat != null
                && seat.node().name().equals(node)
                && seat.isFor(pod.shape)
                && Objects.equals(seat.gang, Seats.gangOf(pod))) {
            seats.setHeld(seat, false);
            seats.recharge(seat);
            seats.rebond(seat, pod.bonds, true);
            return;
        }
        if (seat != null) {
            seats.vacate(seat);
        }
        pod.seat = node.isEmpty() ? null : seats.occupy(node, pod);
    }

    /** Whether this process has bound the pod, and has not seen it end. */
    boolean isPlacedByUs(String uid) {
        Member pod = byUid.get(uid);
        return pod != null && pod.assumedAt != null && !pod.facts.isFinished();
    }

    /** A gang that has never run is not whole by a pod that was only bound. */
    void turnAway(String uid, Instant now) {
        withGang(uid, (_, gang) -> gang.progress().evictionBackoff.rejected(now));
        withGang(
                uid,
                (pod, gang) -> gang.progress().whole &=
                        gang.progress().hasRun || !Stage.PLACED.contains(pod.stage) || gang.canSpare(pod));
        remove(uid, now);
    }

    void remove(String uid, Instant now) {
        Member pod = byUid.remove(uid);
        if (pod == null) {
            return;
        }
        movements++;
        leaving.remove(pod);
        charges.forget(pod);
        circles.use(pod.facts.ties(), -1);
        Seat seat = pod.seat;
        if (seat != null) {
            seats.vacate(seat);
            pod.seat = null;
        }
        if (pod.gang != null) {
            pod.gang.roster().remove(pod);
            keepPlace(pod, seat, now);
            gangs.forgetIfEmpty(pod.gang);
        }
    }

    /** A running gang cannot do without this pod, and its replacement takes a moment to appear. */
    private static void keepPlace(Member pod, @Nullable Seat lost, Instant now) {
        Gang gang = requireNonNull(pod.gang);
        if (lost != null
                && lost.state == Seat.State.TAKEN
                && !pod.isVictim()
                && gang.progress().whole
                && gang.isPartial()) {
            NodeState node = lost.node();
            Pool pool = node.pool();
            if (pool != null
                    && pool.inService()
                    && lost.request()
                            .fitsIn(node.allocatable().minus(node.roomOf(seat -> seat.state != Seat.State.RESERVED)))) {
                gang.hold().keepVacancy(lost, pod.shape, now);
            }
        }
    }

    void withGang(String uid, BiConsumer<Member, Gang> action) {
        Member pod = byUid.get(uid);
        if (pod != null && pod.gang != null) {
            gangs.touch(pod.gang);
            action.accept(pod, pod.gang);
        }
    }
}

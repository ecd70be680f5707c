package io.merapi.scheduler.cache;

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
public final class GangHold {
    private final Gang gang;
    private final AssignmentLedger ledger;
    private final Map<TaskGpuKindKey, Deque<Assignment>> placeholders = new LinkedHashMap<>();
    private final List<Assignment> forReplacements = new ArrayList<>();
    private final Map<String, Integer> placeholdersByRole = new HashMap<>(0);
    private int placeholderCount;
    private Instant lostPodAt = Instant.MIN;
    private @Nullable Reservation reservation;

    GangHold(Gang gang, AssignmentLedger ledger) {
        this.gang = gang;
        this.ledger = ledger;
    }

    /** Whether no pod, present or forecast, has a seat. */
    public boolean isEmpty() {
        return placeholderCount == 0
                && gang.pods().count(PodStage.ASSIGNED) == 0
                && gang.pods().count(PodStage.BACKOFF_ASSIGNED) == 0;
    }

    public int placeholderCount() {
        return placeholderCount;
    }

    public int placeholderCount(String role) {
        return placeholdersByRole.getOrDefault(role, 0);
    }

    int placeholderCount(TaskGpuKindKey taskKey) {
        Deque<Assignment> assignments = placeholders.get(taskKey);
        return assignments == null ? 0 : assignments.size();
    }

    private void count(TaskGpuKindKey taskKey, int change) {
        placeholderCount += change;
        placeholdersByRole.merge(taskKey.role(), change, Integer::sum);
    }

    /** Gives a seat to the first waiting pod of the slot, or keeps it open. */
    public void add(PodSetKey podSetKey, Assignment assignment) {
        NavigableSet<PodInfo> waiting = gang.pods().waiting().get(podSetKey);
        if (waiting == null) {
            placeholders
                    .computeIfAbsent(podSetKey.taskKey(), _ -> new ArrayDeque<>())
                    .add(assignment);
            count(podSetKey.taskKey(), 1);
        } else {
            PodInfo pod = waiting.first();
            pod.assignment = assignment;
            assignment.pod = pod;
            gang.pods().move(pod, PodStage.ASSIGNED);
        }
    }

    /** Gives open seats to the pods that have come since. False if a pod turned out not to suit the seat kept for it. */
    public boolean fillPlaceholders(BiPredicate<PodSetKey, Assignment> suits) {
        for (PodSetKey podSetKey : List.copyOf(gang.pods().waiting().keySet())) {
            while (placeholderCount(podSetKey.taskKey()) > 0
                    && gang.pods().waiting().containsKey(podSetKey)) {
                Deque<Assignment> assignments = requireNonNull(placeholders.get(podSetKey.taskKey()));
                if (!suits.test(podSetKey, assignments.getFirst())) {
                    return false;
                }
                count(podSetKey.taskKey(), -1);
                add(podSetKey, assignments.removeFirst());
            }
        }
        return true;
    }

    /** Gives back the open seats that no pod will come for. */
    public void trimPlaceholders(Map<TaskGpuKindKey, Integer> outstanding) {
        placeholders.forEach((taskKey, assignments) -> {
            while (assignments.size() > outstanding.getOrDefault(taskKey, 0)) {
                ledger.release(assignments.removeLast());
                count(taskKey, -1);
            }
        });
    }

    /** Counts a seated pod as bound from now on, and returns its node. */
    public String assume(PodInfo pod, Instant now) {
        pod.assumedAt = now;
        gang.lifecycle().bindSent(now);
        Assignment assignment = requireNonNull(pod.assignment);
        ledger.setHeld(assignment, false);
        pod.forgetStatusWrites();
        gang.pods().move(pod, PodStage.ASSUMED);
        return assignment.node().name();
    }

    /** Ends the rest of a pod whose bind was refused. */
    public void endBackoff(PodInfo pod) {
        gang.pods().move(pod, pod.assignment == null ? PodStage.WAITING : PodStage.ASSIGNED);
    }

    public void unassign(PodInfo pod) {
        ledger.release(requireNonNull(pod.assignment));
        pod.assignment = null;
        gang.pods().move(pod, pod.stage == PodStage.ASSIGNED ? PodStage.WAITING : PodStage.BACKOFF);
    }

    public void release() {
        trimPlaceholders(Map.of());
        gang.pods().in(Set.of(PodStage.ASSIGNED, PodStage.BACKOFF_ASSIGNED)).forEach(this::unassign);
    }

    /** Gives back everything, for whatever cause it was held. */
    void releaseAll() {
        release();
        releaseReplacementHolds();
        setReservation(null);
    }

    Stream<Assignment> placeholders() {
        return placeholders.values().stream().flatMap(Deque::stream);
    }

    /** Those of its seated pods, and the open ones. */
    public List<Assignment> assignments() {
        return Stream.concat(
                        gang.pods().stream(Set.of(PodStage.ASSIGNED, PodStage.BACKOFF_ASSIGNED))
                                .map(pod -> requireNonNull(pod.assignment)),
                        placeholders())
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
    void holdForReplacement(Assignment lost, Shape shape, Instant now) {
        forReplacements.add(
                ledger.hold(lost.node(), new PodSetKey(lost.role(), 0, shape, ResolvedPodConstraints.NONE), gang));
        lostPodAt = now;
    }

    /** When it last lost a member whose room is still kept. */
    public @Nullable Instant lostPodAt() {
        return forReplacements.isEmpty() ? null : lostPodAt;
    }

    public List<Assignment> forReplacements() {
        return List.copyOf(forReplacements);
    }

    public void releaseReplacementHolds() {
        forReplacements.forEach(ledger::release);
        forReplacements.clear();
    }
}

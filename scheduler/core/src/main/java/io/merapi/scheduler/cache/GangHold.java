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
 * The assignments of a gang's unbound pods. Every placement is first a held assignment. When enough of those have a
 * pod, they are all bound at once. An assignment whose pod does not exist yet is a placeholder.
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

    /** Whether it has no held assignment and no placeholder. */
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

    /** Gives the assignment to the first waiting pod of the pod set. If there is none, it becomes a placeholder. */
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

    /**
     * Gives placeholders to the pods that have been created for them. Returns false if a pod does not fit its
     * placeholder.
     */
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

    /** Releases the placeholders for which no pod is expected any more. */
    public void trimPlaceholders(Map<TaskGpuKindKey, Integer> outstanding) {
        placeholders.forEach((taskKey, assignments) -> {
            while (assignments.size() > outstanding.getOrDefault(taskKey, 0)) {
                ledger.release(assignments.removeLast());
                count(taskKey, -1);
            }
        });
    }

    /** Counts an assigned pod as bound from now on, as kube-scheduler's assume does, and returns its node. */
    public String assume(PodInfo pod, Instant now) {
        pod.assumedAt = now;
        gang.lifecycle().bindSent(now);
        Assignment assignment = requireNonNull(pod.assignment);
        ledger.setHeld(assignment, false);
        pod.forgetStatusWrites();
        gang.pods().move(pod, PodStage.ASSUMED);
        return assignment.node().name();
    }

    /** Lets a pod whose bind failed be tried again. */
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

    /** Releases the held assignments, those kept for replacement pods, and the reservation. */
    void releaseAll() {
        release();
        releaseReplacementHolds();
        setReservation(null);
    }

    Stream<Assignment> placeholders() {
        return placeholders.values().stream().flatMap(Deque::stream);
    }

    /** The assignments of its unbound pods, and the placeholders. */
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

    /** Holds the capacity of a pod that the running gang has lost, for the pod that will replace it. */
    void holdForReplacement(Assignment lost, Shape shape, Instant now) {
        forReplacements.add(ledger.holdForReplacement(lost, shape, gang));
        lostPodAt = now;
    }

    /** When it last lost a pod whose capacity is still held. Null if none is. */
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

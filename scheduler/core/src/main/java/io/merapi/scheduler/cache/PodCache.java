package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cards.CardRequest;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.facts.pod.PodPreemptionFacts;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pods and their assignments, kept up to date with the pod watch and with the replies to binds and evictions. */
public final class PodCache {

    private final GangCache gangs;
    private final ShapeInterner shapes;
    private final AssignmentLedger assignments;
    private final AffinityIndex affinity;
    private final PodQueueCharges charges;
    private final RecentGpuPods recentGpuPods;
    private final Map<String, PodInfo> byUid = new HashMap<>();
    private final Set<PodInfo> leaving = new LinkedHashSet<>();
    private final Map<PodInfo, Instant> unexpectedlyBound = new LinkedHashMap<>();
    private final ClusterEventCounters events;
    private final PendingVgpuAllocations pendingVgpus;
    private final Set<Gang> withRejectedPods = new LinkedHashSet<>();

    PodCache(
            GangCache gangs,
            ShapeInterner shapes,
            AssignmentLedger assignments,
            AffinityIndex affinity,
            PodQueueCharges charges,
            RecentGpuPods recentGpuPods,
            ClusterEventCounters events) {
        this.events = events;
        this.pendingVgpus = new PendingVgpuAllocations(events);
        this.charges = charges;
        this.recentGpuPods = recentGpuPods;
        this.gangs = gangs;
        this.shapes = shapes;
        this.assignments = assignments;
        this.affinity = affinity;
    }

    public Optional<PodInfo> find(String uid) {
        return Optional.ofNullable(byUid.get(uid));
    }

    public Collection<PodInfo> all() {
        return byUid.values();
    }

    public PendingVgpuAllocations pendingVgpus() {
        return pendingVgpus;
    }

    /** The assignments of pods that are terminating or being evicted, and are expected to go soon. */
    public List<Assignment> aboutToBeFreed(Instant now) {
        return leaving.stream()
                .filter(pod -> pod.isAboutToLeave(now))
                .flatMap(pod -> Stream.ofNullable(pod.assignment))
                .toList();
    }

    /**
     * The pods that appeared on a node where no assignment was held for them, and when. They may have overbooked it.
     * The caller removes those that it has checked.
     */
    public Map<PodInfo, Instant> unexpectedlyBound() {
        return unexpectedlyBound;
    }

    /** The gangs that have had a pod rejected by its kubelet since the last call. */
    public List<Gang> takeGangsWithRejectedPods() {
        List<Gang> taken = List.copyOf(withRejectedPods);
        withRejectedPods.clear();
        return taken;
    }

    /** Counts a bound pod as leaving from now on, because its eviction has been decided. */
    public void markVictim(PodInfo pod) {
        Gang gang = requireNonNull(pod.gang);
        pod.evicted = true;
        gang.pods().move(pod, PodStage.LEAVING);
        leaving.add(pod);
        gangs.markDirty(gang);
    }

    /** After the cache has been rebuilt, assumes a bind that was sent before and that the watch has not shown yet. */
    public void resumeBind(String uid, String node, String queue, String user, Instant now) {
        withGang(uid, (pod, gang) -> {
            if (pod.assignment == null) {
                pod.assumedAt = now;
                pod.boundQueue = queue;
                pod.boundUser = user;
                leaving.remove(pod);
                gang.pods().move(pod, PodStage.ASSUMED);
                gang.lifecycle().podBoundAt(now);
                pod.assignment = assignments.addBound(node, pod);
            }
        });
    }

    /** Like {@link #resumeBind}, for an eviction. */
    public void resumeEviction(String uid) {
        withGang(uid, (pod, _) -> {
            if (PodStage.CONFIRMED.contains(pod.stage)) {
                markVictim(pod);
            }
        });
    }

    /** Undoes {@link #markVictim}. */
    public void reprieve(PodInfo pod, Instant now) {
        if (pod.equals(byUid.get(pod.ref().uid()))) {
            pod.evicted = false;
            update(pod.facts, now);
        }
    }

    void update(PodFacts facts, Instant now) {
        PodInfo known = byUid.get(facts.ref().uid());
        String group = PodQueueCharges.groupOf(known, facts);
        Gang gang = group.isEmpty() && !facts.node().isEmpty()
                ? null
                : gangs.getOrCreate(facts.ref().namespace(), group);
        Shape shape = shapes.of(requirementsOf(facts, known, gang));
        pendingVgpus.update(facts.ref().uid(), facts.vgpu().pending(), now);
        PodInfo pod = known != null ? known : new PodInfo(facts, shape);
        byUid.put(facts.ref().uid(), pod);
        if (known == null) {
            recentGpuPods.podAdded(pod);
        }
        Gang before = pod.gang;
        PodSetKey was = pod.podSetKey();
        PodStage stageBefore = pod.stage;
        PodPreemptionFacts preemptionBefore = pod.facts.preemption();
        if (pod.assignment != null
                && facts.status() == PodFacts.Status.TERMINATING
                && pod.facts.status() != facts.status()) {
            // Topology spread stops counting a terminating pod at once, although its resources are not free yet.
            assignments.recordAffinityEvent(pod.assignment);
        }
        if (before != null) {
            before.pods().remove(pod);
        }
        affinity.countUsers(facts.constraints(), 1);
        affinity.countUsers(known == null ? PodConstraints.NONE : pod.facts.constraints(), -1);
        pod.facts = facts.withInterned(
                shape.requirements().unsupported() != null
                        ? facts.requirements()
                        : shape.requirements().withCards(facts.requirements().cards()),
                shapes.of(facts.constraints()));
        pod.shape = shape;
        pod.type = gang == null ? SparkOrKubeflowPodType.ORDINARY : SparkOrKubeflowPodType.of(facts.labels());
        pod.gang = gang;
        pod.constraints = ResolvedPodConstraints.of(
                pod.facts.constraints(),
                affinity.containing(facts),
                gang == null ? null : gang.topology().subGroupOf(facts.labels()));
        boolean sameDemand = Objects.equals(gang, before)
                && was.role().equals(facts.role())
                && was.priority() == facts.priority()
                && was.shape().equals(shape)
                && was.constraints().differOnlyInSelectors(pod.constraints);
        pod.stage = nextStage(pod, sameDemand);
        boolean wasLost = pod.lost;
        charges.onPodChanged(pod, now);
        events.recordIf(
                known == null
                        || !sameDemand
                        || pod.lost != wasLost
                        || pod.stage != stageBefore
                        || !preemptionBefore.equals(facts.preemption()),
                ClusterEvent.POD_CHANGED);
        if (pod.stage == PodStage.LEAVING) {
            leaving.add(pod);
        } else if (stageBefore == PodStage.LEAVING) {
            leaving.remove(pod);
        }
        Assignment assignmentBefore = pod.assignment;
        updateAssignment(pod);
        if (pod.assignment != null
                && (assignmentBefore == null || !assignmentBefore.node().equals(pod.assignment.node()))) {
            unexpectedlyBound.putIfAbsent(pod, now);
        }
        if (gang != null) {
            gang.pods().add(pod);
            gang.podStops().podChanged(pod, known == null, now);
            gangs.markDirty(gang);
            if (!gang.equals(before)) {
                gangs.podArrived(gang, pod, now);
            }
            if (PodStage.CONFIRMED.contains(pod.stage)) {
                gang.lifecycle().podBoundAt(pod.boundAt());
            } else if (pod.assignment == null) {
                holdForReplacement(pod, assignmentBefore, now);
            }
        }
        if (before != null) {
            gangs.forgetIfEmpty(before);
        }
        if (pod.assignment != null) {
            gangs.releaseHolds(NodeHolders.thatNoLongerFit(pod.assignment.node()));
        }
    }

    /** The device plugin reads a pod's vGPU cards once, so a later edit of its ledger is not believed. */
    private PodNodeRequirements requirementsOf(PodFacts facts, @Nullable PodInfo known, @Nullable Gang gang) {
        if (gang != null && facts.node().isEmpty()) {
            return shapes.vgpus()
                    .ofUnbound(
                            gang.applyTo(gang.vendor.applyTo(facts, gang)),
                            facts.vgpu().spec(),
                            facts.labels()::get);
        }
        CardRequest seen = known == null || known.facts.node().isEmpty() ? CardRequest.NONE : known.shape.cards();
        return shapes.vgpus()
                .ofBound(facts, seen.vgpu().isEmpty() ? facts.vgpu().ledger() : seen.assigned());
    }

    /** Matches the pods again in the namespaces where a selector has been added or removed. */
    void refreshSelectors(Instant now) {
        Predicate<String> stale = affinity.takeStaleNamespaces();
        if (stale != null) {
            byUid.values().stream()
                    .filter(pod -> stale.test(pod.ref().namespace())
                            && !affinity.containing(pod.facts).equals(pod.constraints.selectedBy()))
                    .toList()
                    .forEach(pod -> update(pod.facts, now));
        }
    }

    /**
     * Moves the pods' charges, after their gang has gone to another queue or their queue has been created or deleted.
     */
    void recharge(Collection<PodInfo> pods, Instant now) {
        for (PodInfo pod : pods) {
            if (pod.assignment != null) {
                charges.onPodChanged(pod, now);
                assignments.recharge(pod.assignment);
            }
        }
    }

    /**
     * Checks again which terminating pods are lost: those on these nodes, which may have become unreachable or come
     * back, and those whose grace period has just ended.
     */
    void refreshLostPods(Set<String> changedNodes, Instant now) {
        if (!changedNodes.isEmpty()) {
            refresh(
                    leaving.stream()
                            .filter(pod -> changedNodes.contains(pod.facts.node()))
                            .toList(),
                    now);
        }
        refresh(charges.newlyLost(now), now);
    }

    /** Processes the pods again, after a change of their gang that affects their shape, sub-group or stage. */
    public void refresh(List<PodInfo> pods, Instant now) {
        pods.forEach(pod -> update(pod.facts, now));
    }

    /**
     * The stage that follows from the pod's new facts. {@code unchanged} says that it is in the same gang and pod set
     * as before.
     */
    private static PodStage nextStage(PodInfo pod, boolean unchanged) {
        return switch (pod.facts.status()) {
            case SUCCEEDED -> PodStage.SUCCEEDED;
            case FAILED -> PodStage.FAILED;
            case TERMINATING -> PodStage.LEAVING;
            case GATED -> PodStage.GATED;
            case PENDING, RUNNING -> {
                if (!pod.facts.node().isEmpty()) {
                    yield pod.evicted
                            ? PodStage.LEAVING
                            : pod.facts.status() == PodFacts.Status.RUNNING ? PodStage.RUNNING : PodStage.BOUND;
                }
                if (!pod.facts.ours()) {
                    yield PodStage.OTHER_SCHEDULER;
                }
                if (pod.stage != PodStage.ASSUMED
                        && pod.gang != null
                        && (pod.evicted
                                || pod.gang.gpuTasks.isForOtherKind(pod.facts)
                                || pod.gang.isOfOtherRevision(pod.facts))) {
                    yield PodStage.LEAVING;
                }
                // A watch event from before our bind must not undo the assumption.
                yield pod.stage == PodStage.ASSUMED || (unchanged && PodStage.UNPLACED.contains(pod.stage))
                        ? pod.stage
                        : PodStage.WAITING;
            }
        };
    }

    private void updateAssignment(PodInfo pod) {
        Assignment assignment = pod.assignment;
        if (pod.stage == PodStage.ASSUMED || pod.stage.isHeld()) {
            assignments.updateConstraints(requireNonNull(assignment), pod.constraints, false);
            return;
        }
        if (!PodStage.UNPLACED.contains(pod.stage)) {
            pod.clearPendingState();
        }
        String node = pod.facts.isFinished() ? "" : pod.facts.node();
        if (assignment != null
                && assignment.node().name().equals(node)
                && assignment.isFor(pod.shape)
                && Objects.equals(assignment.gang, AssignmentLedger.gangOf(pod))) {
            assignments.setHeld(assignment, false);
            assignments.recharge(assignment);
            assignments.updateConstraints(assignment, pod.constraints, true);
            return;
        }
        if (assignment != null) {
            assignments.release(assignment);
        }
        pod.assignment = node.isEmpty() ? null : assignments.addBound(node, pod);
    }

    boolean isUnfinished(String uid) {
        PodInfo pod = byUid.get(uid);
        return pod != null && !pod.facts.isFinished();
    }

    boolean isUnplaced(String uid) {
        PodInfo pod = byUid.get(uid);
        return pod != null && PodStage.UNPLACED.contains(pod.stage);
    }

    /** Whether this process has bound the pod, and has not seen it end. */
    boolean isPlacedByUs(String uid) {
        PodInfo pod = byUid.get(uid);
        return pod != null && pod.assumedAt != null && !pod.facts.isFinished();
    }

    /** Removes a pod that its kubelet rejected. */
    void removeRejected(String uid, Instant now) {
        withGang(uid, (pod, gang) -> {
            withRejectedPods.add(gang);
            gang.lifecycle().podRejected(pod);
            gang.podStops().podRejected(pod, now);
        });
        remove(uid, now);
    }

    void remove(String uid, Instant now) {
        pendingVgpus.update(uid, null, now);
        PodInfo pod = byUid.remove(uid);
        if (pod == null) {
            return;
        }
        events.record(ClusterEvent.POD_CHANGED);
        leaving.remove(pod);
        charges.forget(pod);
        affinity.countUsers(pod.facts.constraints(), -1);
        Assignment assignment = pod.assignment;
        if (assignment != null) {
            assignments.release(assignment);
            pod.assignment = null;
        }
        if (pod.gang != null) {
            pod.gang.pods().remove(pod);
            pod.gang.podStops().podRemoved(pod, now);
            holdForReplacement(pod, assignment, now);
            gangs.forgetIfEmpty(pod.gang);
        }
    }

    /**
     * If a running gang cannot do without this pod, holds its capacity for the replacement, which takes a moment to be
     * created.
     */
    private static void holdForReplacement(PodInfo pod, @Nullable Assignment lost, Instant now) {
        Gang gang = requireNonNull(pod.gang);
        if (lost != null
                && lost.state == Assignment.State.BOUND
                && !pod.isVictim()
                && gang.lifecycle().wasFullyBound()
                && gang.isPartial()) {
            NodeInfo node = lost.node();
            Pool pool = node.pool();
            if (pool != null && pool.inService() && node.fitsIgnoringReservations(lost)) {
                gang.hold().holdForReplacement(lost, pod.shape, now);
            }
        }
    }

    void withGang(String uid, BiConsumer<PodInfo, Gang> action) {
        PodInfo pod = byUid.get(uid);
        if (pod != null && pod.gang != null) {
            gangs.markDirty(pod.gang);
            action.accept(pod, pod.gang);
        }
    }
}

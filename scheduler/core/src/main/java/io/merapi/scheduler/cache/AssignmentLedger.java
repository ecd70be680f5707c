package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimUsage;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Creates and releases {@link Assignment}s. It is the only class that changes what nodes, gangs and queues use, so
 * those always agree.
 */
public final class AssignmentLedger {
    private final NodeCache nodes;
    private final QueueCache queues;
    private final AffinityIndex affinity;
    private final ClaimLedgers claims;
    private final AssignmentDevices devices;
    private final Set<NodeInfo> freedNodes = new HashSet<>();
    private final List<PodDeparture> departures = new ArrayList<>();
    private final ClusterEventCounters events;

    AssignmentLedger(
            NodeCache nodes,
            QueueCache queues,
            AffinityIndex affinity,
            ClaimLedgers claims,
            ClusterEventCounters events) {
        this.events = events;
        this.queues = queues;
        this.nodes = nodes;
        this.affinity = affinity;
        this.claims = claims;
        this.devices = new AssignmentDevices(claims.devices.users());
    }

    /** The nodes on which capacity was freed since the last call, for the node itself or for a queue. */
    public Set<NodeInfo> takeFreedNodes() {
        Set<NodeInfo> taken = Set.copyOf(freedNodes);
        freedNodes.clear();
        return taken;
    }

    /** The bound pods that have left since the last call. */
    public List<PodDeparture> takeDepartures() {
        List<PodDeparture> taken = List.copyOf(departures);
        departures.clear();
        return taken;
    }

    /**
     * Holds capacity on the node for one of the gang's pods, with the volumes and devices that the pod would use there.
     * {@code deviceLimit} says whether a charge for devices is allowed.
     */
    public Assignment hold(
            NodeInfo node, PodSetKey podSetKey, CardBooking cards, Gang gang, Predicate<ResourceVector> deviceLimit) {
        var assignment = new Assignment(node, podSetKey, cards, gang, Assignment.State.HELD);
        if (podSetKey.constraints().own().hasClaims()) {
            assignment.assumedClaims = claims.take(podSetKey.constraints().own(), node.facts(), deviceLimit);
        }
        return add(assignment);
    }

    /** Holds what a pod that has gone was using, for the pod that will replace it. */
    Assignment holdForReplacement(Assignment lost, Shape shape, Gang gang) {
        var assignment = new Assignment(
                lost.node(),
                new PodSetKey(lost.role(), 0, shape, ResolvedPodConstraints.NONE),
                lost.booking(),
                gang,
                Assignment.State.HELD);
        devices.inherit(assignment, lost);
        return add(assignment);
    }

    /** Charges a pod that is already on a node. */
    Assignment addBound(String nodeName, PodInfo pod) {
        NodeInfo node = nodes.getOrCreate(nodeName);
        var assignment =
                new Assignment(node, pod.podSetKey(), bookingOf(pod, node), gangOf(pod), Assignment.State.BOUND);
        assignment.pod = pod;
        recordAffinityEvent(assignment);
        return add(assignment);
    }

    /** What a pod that is on the node takes of its shared cards. */
    static CardBooking bookingOf(PodInfo pod, NodeInfo node) {
        return node.cards.booking(
                pod.shape.request(), pod.shape.cards(), pod.shape.cards().assigned(), node.vgpuCards());
    }

    static @Nullable Gang gangOf(PodInfo pod) {
        return pod.lost ? null : pod.gang;
    }

    /**
     * Turns an assignment from a trial into a reserved one. A reservation keeps its devices from other pods, but
     * allocates no claim and keeps no volumes. Those are chosen when the gang starts.
     */
    public void reserve(Assignment assignment) {
        simulateRemove(assignment);
        devices.keepWithoutClaims(assignment);
        releaseAssumedClaims(assignment);
        assignment.state = Assignment.State.RESERVED;
        undoRemove(assignment);
    }

    public void release(Assignment assignment) {
        PodInfo pod = assignment.pod;
        if (assignment.claimsWritten && assignment.state == Assignment.State.HELD && pod != null) {
            assignment.assumedClaims.forEach(assumedClaims -> claims.undo(assumedClaims, pod.ref()));
        }
        Pool pool = assignment.node().pool();
        if (assignment.state == Assignment.State.BOUND && pod != null && pool != null) {
            departures.add(new PodDeparture(pool, assignment.queue, assignment.request(), pod.boundAt()));
        }
        events.record(ClusterEvent.ASSIGNMENT_RELEASED);
        leavePreviousQueue(assignment);
        undo(assignment);
        capacityFreed(assignment.node());
    }

    /**
     * Removes an assignment that a trial made. It records no event, because no other gang was ever kept waiting by it.
     */
    public void undo(Assignment assignment) {
        simulateRemove(assignment);
        releaseAssumedClaims(assignment);
        devices.forget(assignment);
        nodes.forgetIfUnused(assignment.node());
    }

    /**
     * Takes an assignment off its node, gang and queue, to see what would fit without it. {@link #undoRemove} must
     * follow in the same cycle.
     */
    public void simulateRemove(Assignment assignment) {
        charge(assignment, -1);
        assignment.node().assignments.remove(assignment);
        unindex(assignment);
        devices.setCounted(assignment, false);
    }

    public void undoRemove(Assignment assignment) {
        devices.setCounted(assignment, true);
        assignment.node().assignments.add(assignment);
        charge(assignment, 1);
        index(assignment);
    }

    /**
     * Indexes the assignment under the pod's new constraints. If the pod is bound, its claims change from assumed to in
     * use.
     */
    void updateConstraints(Assignment assignment, ResolvedPodConstraints constraints, boolean bound) {
        if (!assignment.constraints.equals(constraints) || (bound && !assignment.assumedClaims.isEmpty())) {
            if (!constraints.selectedBy().containsAll(assignment.constraints.selectedBy())) {
                capacityFreed(assignment.node());
            }
            unindex(assignment);
            if (bound) {
                releaseAssumedClaims(assignment);
            }
            PodResourceClaims claimsBefore = assignment.constraints.own().devices();
            assignment.constraints = constraints;
            index(assignment);
            devices.update(assignment, claimsBefore);
            recordAffinityEvent(assignment);
        }
    }

    void setHeld(Assignment assignment, boolean held) {
        Assignment.State state = held ? Assignment.State.HELD : Assignment.State.BOUND;
        if (assignment.state != state) {
            assignment.state = state;
            recordAffinityEvent(assignment);
            if (assignment.queue != null) {
                assignment.queue.addUsage(QueueUsage.ofHeld(assignment.request()), held ? 1 : -1);
            }
            PodInfo pod = assignment.pod;
            if (pod != null && pod.facts.node().isEmpty()) {
                // The pod's queue and user are fixed when the bind is sent, and are unset again if the bind fails.
                pod.boundQueue = held || assignment.queue == null ? "" : assignment.queue.name();
                pod.boundUser = held || pod.gang == null ? "" : pod.gang.user();
            }
            recharge(assignment);
            devices.setCounted(assignment, true);
        }
    }

    /** Moves the assignment's charge to the queue and user that it belongs to now, if either is another. */
    void recharge(Assignment assignment) {
        QueueInfo queue = queueOf(assignment);
        if (!Objects.equals(queue, assignment.queue)
                || !userOf(assignment).equals(assignment.user)
                || assignment.chargedToPreviousQueue != isPreviousQueue(queue, assignment)) {
            leavePreviousQueue(assignment);
            charge(assignment, -1);
            assignQueue(assignment);
            charge(assignment, 1);
            capacityFreed(assignment.node());
        }
    }

    private @Nullable QueueInfo queueOf(Assignment assignment) {
        PodInfo pod = assignment.pod;
        if (pod != null && assignment.state == Assignment.State.BOUND) {
            QueueInfo named = queues.named(PodQueueCharges.queueOf(pod));
            return named == null || PodQueueCharges.mayCharge(pod, named, affinity) ? named : null;
        }
        return assignment.gang == null ? null : assignment.gang.queue;
    }

    /** Empty for a pod that is in no gang and is not ours, which is charged to no queue either. */
    private static String userOf(Assignment assignment) {
        PodInfo pod = assignment.pod;
        if (pod != null && assignment.state == Assignment.State.BOUND) {
            return pod.gang == null && !pod.facts.ours() ? "" : pod.user();
        }
        return assignment.gang == null ? "" : assignment.gang.user();
    }

    private static boolean isPreviousQueue(@Nullable QueueInfo queue, Assignment assignment) {
        return queue != null && assignment.gang != null && !queue.equals(assignment.gang.queue);
    }

    private void assignQueue(Assignment assignment) {
        assignment.queue = queueOf(assignment);
        assignment.user = userOf(assignment);
        assignment.chargedToPreviousQueue = isPreviousQueue(assignment.queue, assignment);
        if (assignment.chargedToPreviousQueue) {
            requireNonNull(assignment.queue).countMovedGang(requireNonNull(assignment.gang), 1);
        }
    }

    private static void leavePreviousQueue(Assignment assignment) {
        if (assignment.chargedToPreviousQueue) {
            requireNonNull(assignment.queue).countMovedGang(requireNonNull(assignment.gang), -1);
            assignment.chargedToPreviousQueue = false;
        }
    }

    private Assignment add(Assignment assignment) {
        assignQueue(assignment);
        devices.track(assignment);
        undoRemove(assignment);
        return assignment;
    }

    private void capacityFreed(NodeInfo node) {
        freedNodes.add(node);
        events.record(ClusterEvent.CAPACITY_FREED);
    }

    void recordAffinityEvent(Assignment assignment) {
        events.recordIf(!assignment.constraints.selectedBy().isEmpty(), ClusterEvent.SELECTED_POD_CHANGED);
    }

    private void index(Assignment assignment) {
        if (!assignment.constraints.isNone()) {
            affinity.addAssignment(assignment);
            if (assignment.state == Assignment.State.BOUND && assignment.assumedClaims.isEmpty()) {
                assignment.claimUses = claims.count(
                        assignment.constraints.own(), assignment.node().name());
            }
        }
    }

    private void unindex(Assignment assignment) {
        if (!assignment.constraints.isNone()) {
            affinity.removeAssignment(assignment);
            assignment.claimUses.forEach(ClaimUsage::release);
            assignment.claimUses = List.of();
        }
    }

    private static void releaseAssumedClaims(Assignment assignment) {
        assignment.assumedClaims.forEach(AssumedClaims::release);
        assignment.assumedClaims = List.of();
    }

    /**
     * Makes free capacity look used, so that a placement goes elsewhere. A call with the sign -1 must undo that in the
     * same cycle.
     */
    public void simulateUse(NodeInfo node, ResourceVector amount, int sign) {
        ResourceVector freeBefore = node.free();
        node.used = node.used.plus(amount, sign);
        reindex(node, node.usedOutsideQueues, freeBefore);
    }

    static void charge(Assignment assignment, int sign) {
        NodeInfo node = assignment.node();
        Pool pool = node.pool();
        ResourceVector unqueuedBefore = node.usedOutsideQueues;
        ResourceVector freeBefore = node.free();
        node.used = node.used.plus(assignment.request(), sign);
        node.cards = node.cards.plus(assignment.booking(), sign);
        if (assignment.state != Assignment.State.RESERVED) {
            if (assignment.gang != null) {
                assignment.gang.used = assignment.gang.used.plus(assignment.request(), sign);
                assignment.gang.deviceCharge = assignment.gang.deviceCharge.plus(assignment.deviceCharge(), sign);
            }
            if (assignment.queue == null) {
                node.usedOutsideQueues = node.usedOutsideQueues.plus(assignment.request(), sign);
            } else {
                assignment.queue.charge(pool, assignment, sign);
            }
        }
        reindex(node, unqueuedBefore, freeBefore);
    }

    private static void reindex(NodeInfo node, ResourceVector unqueuedBefore, ResourceVector freeBefore) {
        Pool pool = node.pool();
        if (pool != null) {
            pool.reindex(node, unqueuedBefore);
        }
        for (TopologyDomain domain : node.domains) {
            domain.free = domain.free.minus(freeBefore).plus(node.free());
        }
    }
}

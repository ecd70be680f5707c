package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The state of one ResourceClaim: the version last seen, the pods and the allocation that are assumed for it, and the
 * write in flight. It decides which write comes next.
 */
final class ResourceClaimState {
    private final ResourceClaimCache claimCache;
    private ResourceClaimFacts facts;
    private boolean deleted;

    /** Whether a simulation counts its devices as free. */
    private boolean simulatedFree;

    /**
     * The UIDs of the placed pods that use the claim. They share the pending allocation, which is dropped with the last
     * of them.
     */
    private final List<String> assumedPods = new ArrayList<>();

    private @Nullable PendingAllocation pendingAllocation;

    /** The assumed pods that are about to be bound, by UID. One write reserves the claim for all of them. */
    private final Map<String, ObjectRef> podsToReserve = new LinkedHashMap<>();

    /**
     * The UIDs of pods that will not be bound, but are in {@code reservedFor} or may be added by a write in flight.
     */
    private final Set<String> podsToUnreserve = new HashSet<>();

    /**
     * The last write built from the current resourceVersion. A second would only conflict, so all pods wait for this
     * one.
     */
    private @Nullable ClaimWrite sent;

    /**
     * An allocation that was sent for the current resourceVersion. Its devices stay occupied, even if no pod is assumed
     * any more, until the next version shows whether the write succeeded.
     */
    private @Nullable DeviceAllocation inFlight;

    /** Whether a write in flight removes reservations, so that those in the current version cannot be trusted. */
    private boolean unreserving;

    ResourceClaimState(ResourceClaimCache claimCache, ResourceClaimFacts facts) {
        this.claimCache = claimCache;
        this.facts = facts;
    }

    ResourceClaimFacts facts() {
        return facts;
    }

    /** The pending allocation if there is one, else the claim's own. */
    @Nullable
    DeviceAllocation allocation() {
        return pendingAllocation != null ? pendingAllocation.allocation() : facts.allocation();
    }

    boolean update(ResourceClaimFacts next) {
        if (next.equals(facts)) {
            return false;
        }
        boolean matters = sent != null || !next.equals(facts.withVersion(next.version()));
        facts = next;
        sent = null;
        inFlight = null;
        unreserving = false;
        podsToUnreserve.retainAll(next.consumers().keySet());
        if (pendingAllocation != null
                && next.allocation() != null
                && !next.allocation().equals(pendingAllocation.allocation())
                && !pendingAllocation.replacesAllocationOf(next)) {
            pendingAllocation = null;
        }
        updateOccupiedDevices();
        return matters;
    }

    void markDeleted() {
        deleted = true;
        updateOccupiedDevices();
    }

    /**
     * Whether the allocation is left over from a bind that never happened, so that it may be replaced for this pod.
     */
    boolean canReallocateFor(String pod) {
        return facts.allocation() != null
                && assumedPods.isEmpty()
                && facts.hasFinalizer()
                && facts.hasNoConsumerBut(pod);
    }

    boolean canAddConsumer(String pod) {
        Map<String, ResourceClaimFacts.Consumer> consumers = facts.consumers();
        return consumers.size() + assumedPods.size() < ResourceClaimFacts.MAX_CONSUMERS
                || consumers.containsKey(pod)
                || consumers.size()
                                + assumedPods.stream()
                                        .filter(assumed -> !consumers.containsKey(assumed))
                                        .count()
                        < ResourceClaimFacts.MAX_CONSUMERS;
    }

    /** Whether {@code reservedFor} is already full without this pod. */
    boolean isFullFor(String pod) {
        return facts.consumers().size() >= ResourceClaimFacts.MAX_CONSUMERS
                && !facts.consumers().containsKey(pod);
    }

    void assumeAllocation(PendingAllocation decided) {
        pendingAllocation = decided;
        updateOccupiedDevices();
    }

    /** The allocation that will be dropped when its only assumed pod is released, or null. */
    @Nullable
    DeviceAllocation allocationAssumedForOnePod() {
        return pendingAllocation != null && assumedPods.size() == 1 ? pendingAllocation.allocation() : null;
    }

    void setSimulatedFree(boolean free) {
        if (free != simulatedFree) {
            simulatedFree = free;
            updateOccupiedDevices();
        }
    }

    /** Those of these pods that are in {@code reservedFor} without this scheduler having asked for it. */
    List<String> consumersFromBefore(Predicate<String> pods) {
        return facts.consumers().keySet().stream()
                .filter(pod -> pods.test(pod) && !podsToReserve.containsKey(pod) && !podsToUnreserve.contains(pod))
                .toList();
    }

    boolean isAssumedFor(String pod) {
        return assumedPods.contains(pod);
    }

    void addAssumedPod(String pod) {
        assumedPods.add(pod);
    }

    void removeAssumedPod(String pod) {
        assumedPods.remove(pod);
        // A pod that was never seen in reservedFor cannot have been bound, but a write in flight may still add it.
        if (!assumedPods.contains(pod)
                && podsToReserve.remove(pod) != null
                && !facts.consumers().containsKey(pod)) {
            unreserve(pod);
        }
        if (assumedPods.isEmpty()) {
            pendingAllocation = null;
            updateOccupiedDevices();
        }
    }

    /** Why an assumed pod can no longer use the claim on this node, or null. */
    @Nullable
    String lossReason(String pod, NodeFacts node, ResourceSliceCache sliceCache) {
        if (deleted || facts.deleting()) {
            return facts.displayName() + " was deleted";
        }
        DeviceAllocation allocation = allocation();
        if (allocation == null) {
            return facts.displayName() + " was deallocated";
        }
        if (!allocation.nodes().matches(node.labels()) || allocation.hasBindingConditions()) {
            return facts.displayName() + " was allocated other devices";
        }
        if (isFullFor(pod)) {
            return facts.displayName() + " was reserved for as many other pods as a claim can be";
        }
        return pendingAllocation == null
                ? null
                : pendingAllocation.lossReason(
                        pendingAllocation.allocation().equals(facts.allocation()),
                        claimCache.allocated(),
                        sliceCache.devicesOf(node));
    }

    /**
     * Asks to reserve the claim for an assumed pod that has no {@link #lossReason}. Returns the write that the pod
     * waits for, or null once it is reserved.
     */
    @Nullable
    ClaimWrite reserveFor(ObjectRef pod) {
        podsToReserve.put(pod.uid(), pod);
        podsToUnreserve.remove(pod.uid());
        if (!unreserving
                && !isReallocating()
                && facts.allocation() != null
                && facts.consumers().containsKey(pod.uid())) {
            return null;
        }
        if (sent == null) {
            sent = nextWrite();
        }
        return sent;
    }

    private boolean isReallocating() {
        return pendingAllocation != null && pendingAllocation.replacesAllocationOf(facts);
    }

    private ClaimWrite nextWrite() {
        if (isReallocating()) {
            // An allocation cannot be changed in place.
            unreserving = true;
            return ResourceClaimPatches.deallocate(facts);
        }
        if (facts.allocation() == null && !facts.hasFinalizer()) {
            return ResourceClaimPatches.addFinalizer(facts);
        }
        List<ResourceClaimFacts.Consumer> consumers = Stream.concat(
                        facts.consumers().values().stream(),
                        podsToReserve.values().stream()
                                .filter(pod -> !facts.consumers().containsKey(pod.uid()))
                                .map(ResourceClaimFacts.Consumer::of))
                .limit(ResourceClaimFacts.MAX_CONSUMERS)
                .toList();
        if (facts.allocation() != null) {
            return ResourceClaimPatches.reserve(facts, consumers);
        }
        PendingAllocation pending = requireNonNull(pendingAllocation);
        inFlight = pending.allocation();
        return ResourceClaimPatches.allocate(facts, pending, consumers);
    }

    void unreserve(String pod) {
        podsToReserve.remove(pod);
        if (!deleted) {
            podsToUnreserve.add(pod);
            claimCache.markForCleanup(this);
        }
    }

    boolean hasPodsToUnreserve() {
        return !podsToUnreserve.isEmpty();
    }

    /** The write, if any is needed, that undoes what was written for the pods that will not be bound. */
    Optional<ClaimWrite> cleanupWrite() {
        podsToUnreserve.removeIf(claimCache::isBound);
        if (deleted || podsToUnreserve.isEmpty()) {
            return Optional.empty();
        }
        boolean noPodWantsIt = podsToUnreserve.containsAll(assumedPods);
        if (facts.allocation() == null) {
            // This write and the allocation name the same resourceVersion, so only one can succeed. The next version
            // shows which.
            return noPodWantsIt && inFlight != null
                    ? sendUnreserving(ResourceClaimPatches.removeFinalizer(facts))
                    : Optional.empty();
        }
        List<ResourceClaimFacts.Consumer> staying = facts.consumers().values().stream()
                .filter(consumer -> !podsToUnreserve.contains(consumer.uid()))
                .toList();
        if (noPodWantsIt && staying.isEmpty() && facts.hasFinalizer()) {
            return sendUnreserving(ResourceClaimPatches.deallocate(facts));
        }
        return staying.size() < facts.consumers().size()
                ? sendUnreserving(ResourceClaimPatches.reserve(facts, staying))
                : Optional.empty();
    }

    private Optional<ClaimWrite> sendUnreserving(ClaimWrite write) {
        unreserving = true;
        sent = write;
        return Optional.of(write);
    }

    void updateOccupiedDevices() {
        claimCache.setAllocated(
                facts.ref(),
                deleted || simulatedFree
                        ? List.of()
                        : Stream.of(facts.allocation(), allocation(), inFlight)
                                .filter(Objects::nonNull)
                                .distinct()
                                .flatMap(allocation -> allocation.results().stream())
                                .toList());
    }
}

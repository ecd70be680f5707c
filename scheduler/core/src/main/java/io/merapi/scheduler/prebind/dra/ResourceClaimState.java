package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceId;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One claim: as last seen, as promised to pods, and as it may be by now if a write has landed unseen. */
final class ResourceClaimState {
    private final ResourceClaimCache resourceClaimCache;
    private ResourceClaimFacts facts;
    private boolean deleted;
    private Set<DeviceId> occupiedDevices = Set.of();

    /** The UIDs of the pods that have a grant. They share the proposal, which ends with the last of them. */
    private final List<String> assumedPods = new ArrayList<>();

    private @Nullable PendingAllocation pendingAllocation;

    /** The holders that are about to be bound, by UID. One write reserves the claim for all of them. */
    private final Map<String, ObjectRef> podsToReserve = new LinkedHashMap<>();

    /** The UIDs of pods that it is, or may turn out to be, reserved for in vain. */
    private final Set<String> podsToUnreserve = new HashSet<>();

    /** The last write made from this version. A second could only conflict, so everyone waits for this one. */
    private @Nullable ClaimWrite sent;

    /** An allocation sent from this version. Its devices stay kept, grant or no grant, until the next tells its fate. */
    private @Nullable DeviceAllocation inFlight;

    /** Whether a write made from this version takes reservations away, so that none can be trusted. */
    private boolean unreserving;

    ResourceClaimState(ResourceClaimCache resourceClaimCache, ResourceClaimFacts facts) {
        this.resourceClaimCache = resourceClaimCache;
        this.facts = facts;
    }

    ResourceClaimFacts facts() {
        return facts;
    }

    /** What it has, or will have. */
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

    /** Whether its allocation is only what a bind that never happened left behind, so that this pod may have it redone. */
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
                                        .filter(holder -> !consumers.containsKey(holder))
                                        .count()
                        < ResourceClaimFacts.MAX_CONSUMERS;
    }

    /** Whether its reservations alone leave no place for the pod. */
    boolean isFullFor(String pod) {
        return facts.consumers().size() >= ResourceClaimFacts.MAX_CONSUMERS
                && !facts.consumers().containsKey(pod);
    }

    void assumeAllocation(PendingAllocation decided) {
        pendingAllocation = decided;
        updateOccupiedDevices();
    }

    void addAssumedPod(String pod) {
        assumedPods.add(pod);
    }

    void removeAssumedPod(String pod) {
        assumedPods.remove(pod);
        // A pod that was never seen reserved cannot have been bound, but a write may yet reserve it.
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

    /** Why a holder can no longer have it on this node, or null. */
    @Nullable
    String lossReason(String pod, NodeFacts node, ResourceSliceCache sliceCache) {
        if (deleted || facts.deleting()) {
            return facts.displayName() + " was deleted";
        }
        DeviceAllocation deviceAllocation = allocation();
        if (deviceAllocation == null) {
            return facts.displayName() + " was deallocated";
        }
        if (!deviceAllocation.nodes().matches(node) || deviceAllocation.hasBindingConditions()) {
            return facts.displayName() + " was allocated other devices";
        }
        if (isFullFor(pod)) {
            return facts.displayName() + " was reserved for as many other pods as a claim can be";
        }
        return pendingAllocation == null ? null : lostDevice(pendingAllocation, sliceCache.devicesOf(node));
    }

    private @Nullable String lostDevice(PendingAllocation proposed, ResourceSliceCache.NodeDevices nodeDevices) {
        boolean written = proposed.allocation().equals(facts.allocation());
        for (ChosenDevice choice : proposed.chosen()) {
            DeviceId id = choice.device().facts.id();
            if (!choice.subRequest().adminAccess() && resourceClaimCache.isTakenByOtherClaim(facts.ref(), id)) {
                return "device " + id + ", chosen for " + facts.displayName() + ", went to another claim";
            }
            if (!written
                    && nodeDevices.devices().stream()
                            .noneMatch(published -> published.facts.equals(choice.device().facts))) {
                return "device " + id + ", chosen for " + facts.displayName()
                        + ", was changed or withdrawn by its driver";
            }
        }
        return null;
    }

    /** Asks for a reservation for a holder that has no loss. Gives the write that it waits for, or null once it is reserved. */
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
        PendingAllocation proposed = requireNonNull(pendingAllocation);
        inFlight = proposed.allocation();
        return ResourceClaimPatches.allocate(facts, proposed, consumers);
    }

    void unreserve(String pod) {
        podsToReserve.remove(pod);
        if (!deleted) {
            podsToUnreserve.add(pod);
            resourceClaimCache.markForCleanup(this);
        }
    }

    boolean hasPodsToUnreserve() {
        return !podsToUnreserve.isEmpty();
    }

    /** The write, if any, that takes back what was written for withdrawn pods. */
    Optional<ClaimWrite> cleanupWrite() {
        podsToUnreserve.removeIf(resourceClaimCache::isBound);
        if (deleted || podsToUnreserve.isEmpty()) {
            return Optional.empty();
        }
        boolean unwanted = podsToUnreserve.containsAll(assumedPods);
        if (facts.allocation() == null) {
            // Only one of this and the allocation can land, and either way a new version tells which.
            return unwanted && inFlight != null
                    ? sendUnreserving(ResourceClaimPatches.removeFinalizer(facts))
                    : Optional.empty();
        }
        List<ResourceClaimFacts.Consumer> staying = facts.consumers().values().stream()
                .filter(consumer -> !podsToUnreserve.contains(consumer.uid()))
                .toList();
        if (unwanted && staying.isEmpty() && facts.hasFinalizer()) {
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
        Set<DeviceId> now = deleted
                ? Set.of()
                : Stream.of(facts.allocation(), allocation(), inFlight)
                        .filter(Objects::nonNull)
                        .flatMap(deviceAllocation -> deviceAllocation.exclusiveDevices().stream())
                        .collect(Collectors.toUnmodifiableSet());
        resourceClaimCache.updateDevices(facts.ref(), occupiedDevices, now);
        occupiedDevices = now;
    }
}

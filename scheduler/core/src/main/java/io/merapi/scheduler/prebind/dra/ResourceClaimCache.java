package io.merapi.scheduler.prebind.dra;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimTemplateFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.ClaimUsage;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All ResourceClaims and their templates, and what is taken of the devices. */
final class ResourceClaimCache {
    private final Map<ClaimName, ResourceClaimState> byName = new HashMap<>();
    private final Map<ClaimName, ResourceClaimTemplateFacts> templates = new HashMap<>();
    private final AllocatedDevices written = new AllocatedDevices();
    private final AllocatedDevices allocated = new AllocatedDevices();
    private final AllocatedDevices allocatedOrHeld = new AllocatedDevices();

    /** How often each bound pod is counted, by UID. */
    private final Map<String, Integer> boundPods = new HashMap<>();

    private final Set<ResourceClaimState> needingCleanup = new LinkedHashSet<>();

    @Nullable
    ResourceClaimState find(ClaimName name) {
        return byName.get(name);
    }

    Set<ClaimName> names() {
        return byName.keySet();
    }

    /** The claim that an entry of the pod's {@code resourceClaims} leads to, or null if there is none. */
    @Nullable
    ResourceClaimFacts claimOf(PodResourceClaims podClaims, int entry) {
        PodResourceClaims.ResourceClaimReference reference = podClaims.claims().get(entry);
        var name = new ClaimName(podClaims.pod().namespace(), reference.name());
        return switch (reference.source()) {
            case NAMED, GENERATED ->
                Optional.ofNullable(find(name)).map(ResourceClaimState::facts).orElse(null);
            case TEMPLATE ->
                Optional.ofNullable(templates.get(name))
                        .map(template -> template.claimFor(entry))
                        .orElse(null);
            case NOT_YET_GENERATED, UNKNOWN -> null;
        };
    }

    /** Those of the pod's claims that exist, or whose templates do. */
    List<ResourceClaimFacts> claimsOf(PodResourceClaims podClaims) {
        return IntStream.range(0, podClaims.claims().size())
                .boxed()
                .flatMap(entry -> Stream.ofNullable(claimOf(podClaims, entry)))
                .toList();
    }

    boolean putTemplate(ResourceClaimTemplateFacts template) {
        return !template.equals(templates.put(ClaimName.of(template.ref()), template));
    }

    boolean removeTemplate(ObjectRef ref) {
        ResourceClaimTemplateFacts known = templates.get(ClaimName.of(ref));
        return known != null && known.ref().equals(ref) && templates.remove(ClaimName.of(ref), known);
    }

    boolean put(ResourceClaimFacts facts) {
        DeviceAllocation allocation = facts.allocation();
        written.set(facts.ref(), allocation == null ? List.of() : allocation.results());
        ResourceClaimState known = find(ClaimName.of(facts.ref()));
        if (known != null && known.facts().ref().equals(facts.ref())) {
            boolean changed = known.update(facts);
            if (!known.hasPodsToUnreserve()) {
                needingCleanup.remove(known);
            }
            return changed;
        }
        if (known != null) {
            remove(known.facts().ref());
        }
        var state = new ResourceClaimState(this, facts);
        byName.put(ClaimName.of(facts.ref()), state);
        state.updateOccupiedDevices();
        return true;
    }

    boolean remove(ObjectRef ref) {
        ResourceClaimState known = find(ClaimName.of(ref));
        if (known == null || !known.facts().ref().equals(ref)) {
            return false;
        }
        byName.remove(ClaimName.of(ref));
        needingCleanup.remove(known);
        written.set(ref, List.of());
        known.markDeleted();
        return true;
    }

    /** What the claims' statuses show. */
    AllocatedDevices written() {
        return written;
    }

    /** What the claims have, or are about to. A pod that is about to be bound can lose its devices only to these. */
    AllocatedDevices allocated() {
        return allocated;
    }

    /** Also what is held without a claim. A new allocation must fit beside all of it. */
    AllocatedDevices allocatedOrHeld() {
        return allocatedOrHeld;
    }

    void setAllocated(ObjectRef claim, List<AllocatedDevice> results) {
        allocated.set(claim, results);
        allocatedOrHeld.set(claim, results);
    }

    void hold(ObjectRef key, List<AllocatedDevice> results) {
        allocatedOrHeld.set(key, results);
    }

    ClaimUsage countBound(String pod) {
        boundPods.merge(pod, 1, Integer::sum);
        return () -> boundPods.computeIfPresent(pod, (_, times) -> times == 1 ? null : times - 1);
    }

    boolean isBound(String pod) {
        return boundPods.containsKey(pod);
    }

    void markForCleanup(ResourceClaimState claim) {
        needingCleanup.add(claim);
    }

    List<ClaimWrite> cleanupWrites() {
        return needingCleanup.stream()
                .flatMap(claim -> claim.cleanupWrite().stream())
                .toList();
    }
}

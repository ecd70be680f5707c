package io.merapi.scheduler.prebind.dra;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.ClaimUsage;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** All ResourceClaims, and what they have taken of the devices. */
final class ResourceClaimCache {
    /** The key of a claim. */
    private record NamespacedName(String namespace, String name) {}

    private final Map<NamespacedName, ResourceClaimState> byName = new HashMap<>();

    private final AllocatedDevices allocated = new AllocatedDevices();

    /** How often each bound pod is counted, by UID. */
    private final Map<String, Integer> boundPods = new HashMap<>();

    private final Set<ResourceClaimState> needingCleanup = new LinkedHashSet<>();

    @Nullable
    ResourceClaimState find(String namespace, String name) {
        return byName.get(new NamespacedName(namespace, name));
    }

    boolean put(ResourceClaimFacts facts) {
        ResourceClaimState known = find(facts.ref().namespace(), facts.ref().name());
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
        byName.put(new NamespacedName(facts.ref().namespace(), facts.ref().name()), state);
        state.updateOccupiedDevices();
        return true;
    }

    boolean remove(ObjectRef ref) {
        ResourceClaimState known = find(ref.namespace(), ref.name());
        if (known == null || !known.facts().ref().equals(ref)) {
            return false;
        }
        byName.remove(new NamespacedName(ref.namespace(), ref.name()));
        needingCleanup.remove(known);
        known.markDeleted();
        return true;
    }

    AllocatedDevices allocated() {
        return allocated;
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

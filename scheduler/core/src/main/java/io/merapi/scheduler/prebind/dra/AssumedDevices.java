package io.merapi.scheduler.prebind.dra;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The ResourceClaims that are set aside for a pod that has a node and is not bound yet.
 *
 * @param forTemplates the devices that were chosen for a pod that does not exist yet. They are held only once {@link DeviceUsers} tracks them
 */
record AssumedDevices(
        String podUid,
        List<ResourceClaimState> claims,
        List<PodDevices.Held> forTemplates,
        NodeFacts node,
        ResourceSliceCache sliceCache,
        DeviceUsers users)
        implements AssumedClaims {
    @Override
    public AssumedClaims.PreBindStatus preBindStatus(ObjectRef pod) {
        if (lossReason(pod) != null) {
            // A preemptor's devices stay allocated to its victims' claims for a moment after the victims have gone.
            try (var _ = users.simulateDeallocation(Stream.empty())) {
                String loss = lossReason(pod);
                return loss != null
                        ? new Lost(loss)
                        : new Pending(
                                List.of(), "its devices to be deallocated from the claims of pods that have gone");
            }
        }
        var writes = new ArrayList<ClaimWrite>();
        for (ResourceClaimState claim : claims) {
            ClaimWrite write = claim.reserveFor(pod);
            if (write != null) {
                writes.add(write);
            }
        }
        return writes.isEmpty()
                ? new Ready()
                : new Pending(
                        List.copyOf(writes),
                        "ResourceClaim " + writes.getFirst().object().name() + " to be reserved");
    }

    private @Nullable String lossReason(ObjectRef pod) {
        return claims.stream()
                .flatMap(claim -> Stream.ofNullable(claim.lossReason(pod.uid(), node, sliceCache)))
                .findFirst()
                .orElse(null);
    }

    @Override
    public List<ClaimWrite> rollbackWrites(ObjectRef pod) {
        claims.forEach(claim -> claim.unreserve(pod.uid()));
        return claims.stream().flatMap(claim -> claim.cleanupWrite().stream()).toList();
    }

    @Override
    public void release() {
        claims.forEach(claim -> claim.removeAssumedPod(podUid));
    }
}

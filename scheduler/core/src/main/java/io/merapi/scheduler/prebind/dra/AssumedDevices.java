package io.merapi.scheduler.prebind.dra;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims;
import java.util.ArrayList;
import java.util.List;

/** The ResourceClaims that are set aside for a pod that has a node and is not bound yet. */
record AssumedDevices(String podUid, List<ResourceClaimState> claims, NodeFacts node, ResourceSliceCache sliceCache)
        implements AssumedClaims {
    @Override
    public AssumedClaims.PreBindStatus preBindStatus(ObjectRef pod) {
        for (ResourceClaimState claim : claims) {
            String loss = claim.lossReason(pod.uid(), node, sliceCache);
            if (loss != null) {
                return new Lost(loss);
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

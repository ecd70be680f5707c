package io.merapi.scheduler.prebind.dra;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.api.Json;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import java.util.List;
import java.util.stream.Stream;

/**
 * Builds the patches to a ResourceClaim. Each applies only to the resourceVersion that it was built from, so at most
 * one patch for each version succeeds.
 */
final class ResourceClaimPatches {
    private ResourceClaimPatches() {}

    static ClaimWrite addFinalizer(ResourceClaimFacts claim) {
        return finalizers(claim, Stream.concat(claim.finalizers().stream(), Stream.of(ResourceClaimFacts.FINALIZER)));
    }

    static ClaimWrite removeFinalizer(ResourceClaimFacts claim) {
        return finalizers(
                claim, claim.finalizers().stream().filter(name -> !name.equals(ResourceClaimFacts.FINALIZER)));
    }

    static ClaimWrite allocate(
            ResourceClaimFacts claim,
            PendingAllocation pendingAllocation,
            List<ResourceClaimFacts.Consumer> consumers) {
        return status(claim, reservations(consumers).set("allocation", pendingAllocation.toJson()));
    }

    static ClaimWrite reserve(ResourceClaimFacts claim, List<ResourceClaimFacts.Consumer> consumers) {
        return status(claim, reservations(consumers));
    }

    /** Also clears {@code status.devices}, which the API server rejects without an allocation. */
    static ClaimWrite deallocate(ResourceClaimFacts claim) {
        return status(
                claim,
                Json.object().putNull("allocation").putNull("reservedFor").putNull("devices"));
    }

    private static ObjectNode reservations(List<ResourceClaimFacts.Consumer> consumers) {
        ObjectNode status = Json.object();
        ArrayNode list = status.putArray("reservedFor");
        for (ResourceClaimFacts.Consumer consumer : consumers) {
            ObjectNode entry = list.addObject()
                    .put("resource", consumer.resource())
                    .put("name", consumer.name())
                    .put("uid", consumer.uid());
            if (!consumer.apiGroup().isEmpty()) {
                entry.put("apiGroup", consumer.apiGroup());
            }
        }
        return status;
    }

    private static ClaimWrite finalizers(ResourceClaimFacts claim, Stream<String> names) {
        ObjectNode patch = guarded(claim);
        ArrayNode list = patch.withObjectProperty("metadata").putArray("finalizers");
        names.forEach(list::add);
        return new ClaimWrite(ResourceClaim.class, claim.ref(), false, patch);
    }

    private static ClaimWrite status(ResourceClaimFacts claim, ObjectNode status) {
        return new ClaimWrite(
                ResourceClaim.class, claim.ref(), true, guarded(claim).set("status", status));
    }

    private static ObjectNode guarded(ResourceClaimFacts claim) {
        return ClaimWrite.guarded(claim.ref(), claim.version());
    }
}

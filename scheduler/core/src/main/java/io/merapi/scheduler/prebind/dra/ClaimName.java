package io.merapi.scheduler.prebind.dra;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import java.util.List;

/** The namespace and name by which pods refer to a ResourceClaim or a ResourceClaimTemplate. */
public record ClaimName(String namespace, String name) {
    static ClaimName of(ObjectRef object) {
        return new ClaimName(object.namespace(), object.name());
    }

    /** The claims of a pod that have a name, which those that are still to be made from templates do not. */
    static List<ClaimName> of(PodResourceClaims podClaims) {
        return podClaims.claims().stream()
                .filter(reference -> reference.source() == PodResourceClaims.ClaimSource.NAMED
                        || reference.source() == PodResourceClaims.ClaimSource.GENERATED)
                .map(reference -> new ClaimName(podClaims.pod().namespace(), reference.name()))
                .toList();
    }
}

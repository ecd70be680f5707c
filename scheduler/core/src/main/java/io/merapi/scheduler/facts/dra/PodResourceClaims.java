package io.merapi.scheduler.facts.dra;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodResourceClaimStatus;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialPod;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The ResourceClaims of a pod. Pods that have any are not interchangeable, because a claim is owned by, and reserved
 * for, particular pods.
 */
public record PodResourceClaims(ObjectRef pod, List<ResourceClaimReference> claims) {
    public static final PodResourceClaims NONE = new PodResourceClaims(new ObjectRef("", "", ""), List.of());

    /**
     * One entry of the pod's {@code resourceClaims}. The name is that of the ResourceClaim, or that of the entry while
     * there is no claim yet.
     */
    public record ResourceClaimReference(String name, ClaimSource source) {}

    /** How an entry leads to its ResourceClaim. */
    public enum ClaimSource {
        NAMED,
        /** Made from a template for this pod. */
        GENERATED,
        /** Still to be made from a template. */
        NOT_YET_GENERATED,
        /** The template of a pod that does not exist yet. The name is the template's. */
        TEMPLATE,
        UNKNOWN
    }

    /** The claims that each pod of a vcjob's task will have. */
    public static PodResourceClaims ofExpectedPod(String namespace, List<PodResourceClaim> entries) {
        var claims = new ArrayList<ResourceClaimReference>();
        for (PodResourceClaim entry : entries) {
            ResourceClaimReference reference =
                    entry.getResourceClaimName() == null && entry.getResourceClaimTemplateName() != null
                            ? new ResourceClaimReference(entry.getResourceClaimTemplateName(), ClaimSource.TEMPLATE)
                            : requireNonNull(resolve(entry, List.of()));
            if (reference.source() != ClaimSource.NAMED || !claims.contains(reference)) {
                claims.add(reference);
            }
        }
        return claims.isEmpty() ? NONE : new PodResourceClaims(new ObjectRef(namespace, "", ""), List.copyOf(claims));
    }

    public static PodResourceClaims of(PartialPod pod) {
        List<PodResourceClaim> entries = pod.spec().resourceClaims();
        if (entries.isEmpty()) {
            return NONE;
        }
        List<PodResourceClaimStatus> statuses = pod.status().resourceClaimStatuses();
        var claims = new ArrayList<ResourceClaimReference>();
        var names = new HashSet<String>();
        for (PodResourceClaim entry : entries) {
            ResourceClaimReference reference = resolve(entry, statuses);
            // Two entries may lead to one claim, which is allocated once.
            if (reference != null
                    && (reference.source() == ClaimSource.NOT_YET_GENERATED
                            || reference.source() == ClaimSource.UNKNOWN
                            || names.add(reference.name()))) {
                claims.add(reference);
            }
        }
        return claims.isEmpty() ? NONE : new PodResourceClaims(pod.ref(), List.copyOf(claims));
    }

    /** Null if the pod's status says that the entry needs no claim. */
    private static @Nullable ResourceClaimReference resolve(
            PodResourceClaim entry, List<PodResourceClaimStatus> statuses) {
        String name = WireValues.textOr(entry.getName(), "");
        if (entry.getResourceClaimName() != null) {
            return new ResourceClaimReference(entry.getResourceClaimName(), ClaimSource.NAMED);
        }
        if (entry.getResourceClaimTemplateName() == null) {
            return new ResourceClaimReference(name, ClaimSource.UNKNOWN);
        }
        for (PodResourceClaimStatus status : statuses) {
            if (name.equals(status.getName())) {
                return status.getResourceClaimName() == null
                        ? null
                        : new ResourceClaimReference(status.getResourceClaimName(), ClaimSource.GENERATED);
            }
        }
        return new ResourceClaimReference(name, ClaimSource.NOT_YET_GENERATED);
    }
}

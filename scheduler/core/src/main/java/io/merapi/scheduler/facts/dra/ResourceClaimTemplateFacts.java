package io.merapi.scheduler.facts.dra;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimSpec;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaimTemplate;
import io.merapi.api.ObjectRef;
import java.util.List;
import java.util.Map;

/** A ResourceClaimTemplate. It tells what devices a vcjob's pods will ask for, before they and their claims exist. */
public record ResourceClaimTemplateFacts(ObjectRef ref, ResourceClaimFacts.ClaimSpec spec) implements DraFacts {
    /** Starts the UID of a claim that only stands for one that is yet to be made. */
    static final String UID_PREFIX = "template ";

    public static ResourceClaimTemplateFacts of(ResourceClaimTemplate template) {
        ResourceClaimSpec claim =
                template.getSpec() == null ? null : template.getSpec().getSpec();
        return new ResourceClaimTemplateFacts(
                ObjectRef.of(template.getMetadata()),
                ResourceClaimFacts.specOf(
                        requireNonNullElse(claim == null ? null : claim.getDevices(), new DeviceClaim())));
    }

    /** The claim that would be made for the entry at this position of a pod's {@code resourceClaims}. */
    public ResourceClaimFacts claimFor(int entry) {
        return new ResourceClaimFacts(
                new ObjectRef(ref.namespace(), ref.name(), UID_PREFIX + entry),
                "",
                "",
                false,
                List.of(),
                spec,
                null,
                Map.of());
    }
}

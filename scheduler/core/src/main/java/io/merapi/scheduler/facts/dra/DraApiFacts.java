package io.merapi.scheduler.facts.dra;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.api.ObjectRef;

/** Whether the API server serves the version of the DRA API that this scheduler uses. It is assumed to until told. */
public record DraApiFacts(boolean served) implements DraFacts {
    public static final String API_VERSION = HasMetadata.getApiVersion(ResourceClaim.class);

    @Override
    public ObjectRef ref() {
        return new ObjectRef("", API_VERSION, "");
    }
}

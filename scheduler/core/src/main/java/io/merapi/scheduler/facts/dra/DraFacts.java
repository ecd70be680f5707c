package io.merapi.scheduler.facts.dra;

import io.merapi.api.ObjectRef;

/** What the scheduler keeps of one object of the DRA API, or the fact that it was deleted. */
public sealed interface DraFacts
        permits DeviceClassFacts,
                ResourceSliceFacts,
                ResourceClaimFacts,
                ResourceClaimTemplateFacts,
                DeviceTaintRuleFacts,
                DraApiFacts,
                DeletedDraObject {
    ObjectRef ref();

    default boolean isDeletion() {
        return this instanceof DeletedDraObject;
    }
}

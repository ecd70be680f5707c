package io.merapi.scheduler.devices;

import io.merapi.api.ObjectRef;

/** What the watches tell {@link Devices}. */
public sealed interface DeviceFact permits ClassFact, SliceFact, ClaimFact, Removal {
    ObjectRef ref();

    default boolean isRemoval() {
        return this instanceof Removal;
    }
}

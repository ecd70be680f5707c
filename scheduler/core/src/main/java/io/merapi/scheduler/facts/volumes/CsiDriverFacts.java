package io.merapi.scheduler.facts.volumes;

import io.fabric8.kubernetes.api.model.storage.CSIDriver;
import io.merapi.api.ObjectRef;

/** A CSIDriver. */
public record CsiDriverFacts(ObjectRef ref, boolean reportsCapacity) implements StorageFacts {
    public static CsiDriverFacts of(CSIDriver driver) {
        return new CsiDriverFacts(
                ObjectRef.of(driver.getMetadata()),
                driver.getSpec() != null && Boolean.TRUE.equals(driver.getSpec().getStorageCapacity()));
    }
}

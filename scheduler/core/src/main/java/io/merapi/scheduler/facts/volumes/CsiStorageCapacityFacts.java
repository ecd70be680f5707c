package io.merapi.scheduler.facts.volumes;

import io.fabric8.kubernetes.api.model.storage.CSIStorageCapacity;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Selector;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A CSIStorageCapacity: the largest volume of a storage class that can be provisioned for some nodes. */
public record CsiStorageCapacityFacts(
        ObjectRef ref,
        String storageClass,
        VolumeNodeSelector nodes,
        @Nullable BigDecimal maxVolumeSize) implements StorageFacts {
    public static CsiStorageCapacityFacts of(CSIStorageCapacity capacity) {
        return new CsiStorageCapacityFacts(
                ObjectRef.of(capacity.getMetadata()),
                WireValues.textOr(capacity.getStorageClassName(), ""),
                new VolumeNodeSelector(List.of(Selector.of(capacity.getNodeTopology()))),
                VolumeSpec.size(
                        capacity.getMaximumVolumeSize() == null
                                ? capacity.getCapacity()
                                : capacity.getMaximumVolumeSize()));
    }
}

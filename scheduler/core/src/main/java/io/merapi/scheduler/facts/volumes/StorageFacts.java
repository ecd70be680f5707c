package io.merapi.scheduler.facts.volumes;

import io.merapi.api.ObjectRef;

/** What is kept of one storage object, or that it is gone. */
public sealed interface StorageFacts
        permits PersistentVolumeClaimFacts,
                PersistentVolumeFacts,
                StorageClassFacts,
                CsiDriverFacts,
                CsiStorageCapacityFacts,
                CsiNodeFacts,
                VolumeAttachmentFacts,
                StorageFacts.Deleted {
    ObjectRef ref();

    record Deleted(Class<? extends StorageFacts> kind, ObjectRef ref) implements StorageFacts {}
}

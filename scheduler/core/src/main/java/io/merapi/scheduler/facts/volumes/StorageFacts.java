package io.merapi.scheduler.facts.volumes;

import io.merapi.api.ObjectRef;

/** What the scheduler keeps of one storage object, or the fact that it was deleted. */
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

    /** A storage object was deleted. */
    record Deleted(Class<? extends StorageFacts> kind, ObjectRef ref) implements StorageFacts {}
}

package io.merapi.scheduler.facts.volumes;

import io.fabric8.kubernetes.api.model.storage.StorageClass;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;

/** A StorageClass. */
public record StorageClassFacts(
        ObjectRef ref, String provisioner, String bindingMode, VolumeNodeSelector allowedTopologies)
        implements StorageFacts {
    public static final String IMMEDIATE = "Immediate";

    public static StorageClassFacts of(StorageClass storageClass) {
        return new StorageClassFacts(
                ObjectRef.of(storageClass.getMetadata()),
                WireValues.textOr(storageClass.getProvisioner(), ""),
                WireValues.textOr(storageClass.getVolumeBindingMode(), IMMEDIATE),
                VolumeNodeSelector.of(WireValues.listOrEmpty(storageClass.getAllowedTopologies())));
    }

    public boolean waitsForFirstConsumer() {
        return bindingMode.equals("WaitForFirstConsumer");
    }

    public boolean canProvision() {
        return !provisioner.isEmpty() && !provisioner.equals("kubernetes.io/no-provisioner");
    }

    public String displayName() {
        return displayName(ref.name());
    }

    public static String displayName(String name) {
        return "storage class " + WireValues.quote(name);
    }
}

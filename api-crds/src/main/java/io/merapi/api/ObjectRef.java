package io.merapi.api;

import io.fabric8.kubernetes.api.model.ObjectMeta;

/**
 * Identifies an object by namespace, name and UID, so a recreated object differs. A cluster-scoped object has an empty
 * namespace.
 */
public record ObjectRef(String namespace, String name, String uid) {
    public static ObjectRef of(ObjectMeta metadata) {
        return new ObjectRef(
                WireValues.textOr(metadata.getNamespace(), ""),
                WireValues.textOr(metadata.getName(), ""),
                WireValues.textOr(metadata.getUid(), ""));
    }

    public String key() {
        return namespace.isEmpty() ? name : namespace + "/" + name;
    }

    @Override
    public String toString() {
        return key();
    }
}

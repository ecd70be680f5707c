package io.merapi.api;

import io.fabric8.kubernetes.api.model.ObjectMeta;

/** Names one incarnation of an object. The namespace of a cluster-scoped object is empty. */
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

package io.merapi.controller.wiring.autogroup;

import io.merapi.api.ObjectRef;
import io.merapi.controller.core.autogroup.AutoGroupPlanner;

/** The namespace and name of a PodGroup, which need not exist yet. */
record PodGroupKey(String namespace, String name) {
    static PodGroupKey of(ObjectRef group) {
        return new PodGroupKey(group.namespace(), group.name());
    }

    /** The automatic PodGroup of the pods that have this owner. */
    static PodGroupKey forOwner(String namespace, String ownerUid) {
        return new PodGroupKey(namespace, AutoGroupPlanner.groupName(ownerUid));
    }

    ObjectRef asRef() {
        return new ObjectRef(namespace, name, "");
    }
}

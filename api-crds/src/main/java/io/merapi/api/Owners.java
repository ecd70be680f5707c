package io.merapi.api;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import java.util.Optional;

/** Reads and makes owner references. */
public final class Owners {
    private Owners() {}

    public static Optional<OwnerReference> controllerOf(ObjectMeta object) {
        return WireValues.listOrEmpty(object.getOwnerReferences()).stream()
                .filter(owner -> Boolean.TRUE.equals(owner.getController()))
                .findFirst();
    }

    /** The vcjob that controls an object. A batch/v1 Job has the same kind in another group. */
    public static Optional<ObjectRef> jobOf(ObjectMeta object) {
        return controllerOf(object, "batch.volcano.sh/", "Job");
    }

    public static Optional<ObjectRef> controllerOf(ObjectMeta object, Class<? extends HasMetadata> kind) {
        return controllerOf(object, HasMetadata.getGroup(kind) + "/", kind.getSimpleName());
    }

    private static Optional<ObjectRef> controllerOf(ObjectMeta object, String group, String kind) {
        return controllerOf(object)
                .filter(owner -> kind.equals(owner.getKind())
                        && WireValues.textOr(owner.getApiVersion(), "").startsWith(group))
                .map(owner -> new ObjectRef(object.getNamespace(), owner.getName(), owner.getUid()));
    }

    public static OwnerReference controlledBy(HasMetadata owner) {
        return new OwnerReference(
                owner.getApiVersion(),
                true,
                true,
                owner.getKind(),
                owner.getMetadata().getName(),
                owner.getMetadata().getUid());
    }
}

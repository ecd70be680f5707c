package io.merapi.api;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import java.util.List;
import java.util.Optional;

/** Reads and makes owner references. */
public final class Owners {
    private Owners() {}

    public static Optional<OwnerReference> controllerOf(ObjectMeta object) {
        return controllerAmong(WireValues.listOrEmpty(object.getOwnerReferences()));
    }

    public static Optional<OwnerReference> controllerAmong(List<OwnerReference> owners) {
        return owners.stream()
                .filter(owner -> Boolean.TRUE.equals(owner.getController()))
                .findFirst();
    }

    /** The vcjob that controls an object. A batch/v1 Job has the same kind in another group. */
    public static Optional<ObjectRef> jobOf(ObjectMeta object) {
        return jobAmong(WireValues.listOrEmpty(object.getOwnerReferences()), object.getNamespace());
    }

    public static Optional<ObjectRef> jobAmong(List<OwnerReference> owners, String namespace) {
        return ifOfKind(controllerAmong(owners), namespace, "batch.volcano.sh/", "Job");
    }

    public static Optional<ObjectRef> controllerOf(ObjectMeta object, Class<? extends HasMetadata> kind) {
        return ifOfKind(
                controllerOf(object), object.getNamespace(), HasMetadata.getGroup(kind) + "/", kind.getSimpleName());
    }

    private static Optional<ObjectRef> ifOfKind(
            Optional<OwnerReference> controller, String namespace, String group, String kind) {
        return controller
                .filter(owner -> kind.equals(owner.getKind())
                        && WireValues.textOr(owner.getApiVersion(), "").startsWith(group))
                .map(owner -> new ObjectRef(namespace, owner.getName(), owner.getUid()));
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

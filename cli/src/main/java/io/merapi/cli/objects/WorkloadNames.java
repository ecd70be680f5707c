package io.merapi.cli.objects;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.workload.OwnerChain;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;

/** Names a PodGroup or a pod as its user knows it: by its top owner, as in deployment/model. */
public final class WorkloadNames {
    private WorkloadNames() {}

    /** As KIND/NAME. */
    public static String of(StoredObject podOrGroup) {
        return workloadOf(podOrGroup).toString();
    }

    public static WorkloadRef workloadOf(StoredObject podOrGroup) {
        return ownersOf(podOrGroup).workloadOr(refOf(podOrGroup));
    }

    static String ownerOfVcjob(StoredObject job) {
        List<WorkloadRef> owners = ownersOf(job).owners();
        return owners.isEmpty() ? "" : owners.getLast().toString();
    }

    /** The PodGroup's own owner, unless that is the workload itself. */
    static String partOf(StoredObject group) {
        List<WorkloadRef> owners = ownersOf(group).owners();
        return (owners.size() > 1 ? owners.getFirst() : refOf(group)).toString();
    }

    public static WorkloadRef refOf(StoredObject object) {
        return new WorkloadRef(
                object.kind() == Pod.class ? "" : HasMetadata.getGroup(object.kind()),
                HasMetadata.getKind(object.kind()),
                object.name());
    }

    /** Like {@link #ownersOf}, but a pod gets its higher owners from a PodGroup that has the same owner. */
    public static OwnerChain ownersIn(ClusterSnapshot cluster, StoredObject object) {
        return ownersOf(
                object.kind() != Pod.class
                        ? object
                        : cluster.find(
                                        PodGroup.class,
                                        StoredObject.key(object.namespace(), object.annotation(Keys.GROUP_NAME)))
                                .filter(group -> group.ownerUid().equals(object.ownerUid()))
                                .orElse(object));
    }

    public static OwnerChain ownersOf(StoredObject object) {
        return object.derived(
                OwnerChain.class,
                _ -> OwnerChain.of(
                        object.metadata()
                                .path("ownerReferences")
                                .valueStream()
                                .map(owner -> new OwnerReference(
                                        owner.path("apiVersion").asText(),
                                        null,
                                        owner.path("controller").asBoolean(),
                                        owner.path("kind").asText(),
                                        owner.path("name").asText(),
                                        owner.path("uid").asText()))
                                .toList(),
                        object.metadata()
                                .path("annotations")
                                .path(Keys.HIGHER_OWNERS)
                                .textValue()));
    }
}

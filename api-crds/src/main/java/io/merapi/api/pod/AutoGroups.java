package io.merapi.api.pod;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.WireValues;
import java.util.Optional;

/** Says which automatic PodGroup a pod gets if it names no PodGroup itself. */
public final class AutoGroups {
    public static final String PREFIX = "podgroup-";

    private AutoGroups() {}

    public static String name(String ownerUid) {
        return PREFIX + ownerUid;
    }

    /**
     * The owner whose pods share one automatic PodGroup. It is empty for a pod that gets a PodGroup of its own: one
     * without an owner, or a step of an Argo Workflow, because steps differ in size and queue and are not a gang.
     */
    public static Optional<OwnerReference> ownerOf(PartialPodMetadata pod) {
        return pod.controller()
                .filter(owner -> !("Workflow".equals(owner.getKind())
                        && WireValues.textOr(owner.getApiVersion(), "").startsWith("argoproj.io/")));
    }
}

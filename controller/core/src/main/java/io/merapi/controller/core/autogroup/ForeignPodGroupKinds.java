package io.merapi.controller.core.autogroup;

import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The PodGroup kinds of other gang schedulers, with only the fields that we read. Their CRDs may not be installed. */
public final class ForeignPodGroupKinds {
    /** kube-batch's PodGroups are read only if this is one of our scheduler names. */
    public static final String KUBE_BATCH = "kube-batch";

    private ForeignPodGroupKinds() {}

    /** The union of the kinds' specs. Each kind has only some of these fields. */
    public record ForeignPodGroupSpec(
            int minMember,
            Map<String, Quantity> minResources,
            @Nullable String queue,
            @Nullable String priorityClassName) {
        public ForeignPodGroupSpec {
            minResources = WireValues.mapOrEmpty(minResources);
        }
    }

    @Group("scheduling.x-k8s.io")
    @Version("v1alpha1")
    @Kind("PodGroup")
    @Plural("podgroups")
    public static final class CoschedulingPodGroup extends CustomResource<ForeignPodGroupSpec, Void>
            implements Namespaced {}

    @Group("scheduling.incubator.k8s.io")
    @Version("v1alpha1")
    @Kind("PodGroup")
    @Plural("podgroups")
    public static final class KubeBatchPodGroup extends CustomResource<ForeignPodGroupSpec, Void>
            implements Namespaced {}

    @Group("scheduling.sigs.dev")
    @Version("v1alpha2")
    @Kind("PodGroup")
    @Plural("podgroups")
    public static final class KubeBatchV1alpha2PodGroup extends CustomResource<ForeignPodGroupSpec, Void>
            implements Namespaced {}
}

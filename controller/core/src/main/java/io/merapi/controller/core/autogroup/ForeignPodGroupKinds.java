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

/** The PodGroups of other gang schedulers, as far as they are read. Their CRDs are not ours, and may be absent. */
public final class ForeignPodGroupKinds {
    /** With this among our scheduler names, its PodGroups count too. */
    public static final String KUBE_BATCH = "kube-batch";

    private ForeignPodGroupKinds() {}

    /** Each kind has only some of these. */
    public record Spec(
            int minMember,
            Map<String, Quantity> minResources,
            @Nullable String queue,
            @Nullable String priorityClassName) {
        public Spec {
            minResources = WireValues.mapOrEmpty(minResources);
        }
    }

    @Group("scheduling.x-k8s.io")
    @Version("v1alpha1")
    @Kind("PodGroup")
    @Plural("podgroups")
    public static final class Coscheduling extends CustomResource<Spec, Void> implements Namespaced {}

    @Group("scheduling.incubator.k8s.io")
    @Version("v1alpha1")
    @Kind("PodGroup")
    @Plural("podgroups")
    public static final class KubeBatch extends CustomResource<Spec, Void> implements Namespaced {}

    @Group("scheduling.sigs.dev")
    @Version("v1alpha2")
    @Kind("PodGroup")
    @Plural("podgroups")
    public static final class KubeBatchAlpha2 extends CustomResource<Spec, Void> implements Namespaced {}
}

package io.merapi.scheduler.facts.pod;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuRequestAnnotation;
import io.merapi.api.placement.HardwareRequirement;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.pod.PartialPodMetadata;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the scheduler keeps of a pod outside a vcjob that asked for merapi.io/gpu, and that admission has given a kind.
 *
 * @param revision see {@link Keys#GPU_KIND_REVISION}
 * @param replaceable whether its owner makes another pod at no cost if this one is deleted before it starts
 */
public record AnyGpuFacts(GpuRequestAnnotation choice, String revision, boolean mayMixVendors, boolean replaceable) {

    /** The deletion of a pod with one of these labels makes its owner delete the other pods of its replica too. */
    private static final List<String> REPLICA_LABELS =
            List.of("leaderworkerset.sigs.k8s.io/name", "ray.io/replica-host-index");

    /** Null for any other pod. */
    public static @Nullable AnyGpuFacts of(PartialPodMetadata pod) {
        GpuRequestAnnotation choice = GpuRequestAnnotation.of(pod.annotations());
        if (choice == null
                || !pod.labels().containsKey(Keys.GPU_KIND)
                || pod.controllingJob().isPresent()) {
            return null;
        }
        return new AnyGpuFacts(
                choice,
                pod.annotations().getOrDefault(Keys.GPU_KIND_REVISION, ""),
                GpuRequestAnnotation.mayMixVendors(pod),
                pod.controller().filter(owner -> replacesAtNoCost(owner, pod)).isPresent()
                        && REPLICA_LABELS.stream().noneMatch(pod.labels()::containsKey));
    }

    private static boolean replacesAtNoCost(OwnerReference owner, PartialPodMetadata pod) {
        String apiVersion = WireValues.textOr(owner.getApiVersion(), "");
        return switch (WireValues.textOr(owner.getKind(), "")) {
            case "ReplicaSet", "StatefulSet" -> apiVersion.equals("apps/v1");
            case "RayCluster" ->
                apiVersion.startsWith("ray.io/") && "worker".equals(pod.labels().get("ray.io/node-type"));
            default -> false;
        };
    }

    /** The pod's requirements without what its kind added to them. */
    public PodNodeRequirements withoutKind(PodNodeRequirements pod) {
        NodeConstraints constraints = pod.constraints();
        var tolerations = new ArrayList<>(constraints.tolerations());
        NodeConstraints.of(null, null, choice.addedTolerations()).tolerations().forEach(tolerations::remove);
        return new PodNodeRequirements(
                choice.withoutKind(pod.requests()),
                new NodeConstraints(
                        constraints.selector().stream()
                                .filter(label -> !choice.addedNodeSelector().contains(label.key()))
                                .toList(),
                        constraints.affinity(),
                        constraints.preferences(),
                        List.copyOf(tolerations)),
                HardwareRequirement.ANY,
                pod.cards().withBudget(0),
                pod.claimsDevices(),
                pod.unsupported());
    }
}

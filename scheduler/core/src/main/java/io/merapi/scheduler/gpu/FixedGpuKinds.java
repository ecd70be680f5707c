package io.merapi.scheduler.gpu;

import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuVendorRule;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GroupVendor;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.TaskGpuKindKey;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.pod.AnyGpuFacts;
import io.merapi.scheduler.queueing.SchedulingSignature;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The part of a scheduling signature that says which waiting pods keep the kind of GPU that admission gave them,
 * although they could have had another. It adds that to their wait reasons.
 *
 * @param vendor the gang's vendor, if it keeps some pods from starting or from having another kind; otherwise empty
 * @param irreplaceable the pods whose owner would not make others at no cost
 */
record FixedGpuKinds(String vendor, Set<TaskGpuKindKey> irreplaceable) implements SchedulingSignature.Part {

    /** Null if there is nothing to add. */
    static @Nullable FixedGpuKinds of(Gang gang, ReplaceableGpuPods pods) {
        if (!gang.pods().hasWaitingAnyGpuPods()) {
            return null;
        }
        boolean vendorIsFixed = GroupVendorReconciler.held(gang, PodStage.WITH_ASSIGNMENT)
                .findAny()
                .isPresent();
        boolean limitedByVendor = false;
        Set<TaskGpuKindKey> irreplaceable = new HashSet<>();
        for (NavigableSet<PodInfo> podSet : gang.pods().waiting().values()) {
            PodInfo pod = podSet.first();
            AnyGpuFacts gpu = pod.facts().anyGpu();
            if (gpu != null) {
                Predicate<ResolvedGpuKind> ofOtherVendor = kind -> GroupVendor.appliesTo(pod.facts(), gang)
                        && !kind.spec().vendor().equals(gang.vendor().name());
                Predicate<ResolvedGpuKind> excluded = ofOtherVendor.and(_ -> vendorIsFixed);
                limitedByVendor |= GroupVendor.excludes(pod.podSetKey().shape())
                        || ((vendorIsFixed || gang.minimum().total() > 1)
                                && pods.eligibleKinds(pod).anyMatch(ofOtherVendor));
                if (!gpu.replaceable()
                        && pods.eligibleKinds(pod)
                                .anyMatch(excluded.negate()
                                        .and(kind -> !kind.name()
                                                .equals(pod.taskKey().gpuKind())))) {
                    irreplaceable.add(pod.taskKey());
                }
            }
        }
        return limitedByVendor || !irreplaceable.isEmpty()
                ? new FixedGpuKinds(limitedByVendor ? gang.vendor().name() : "", irreplaceable)
                : null;
    }

    WaitReason explain(List<PodSetKey> podSets, WaitReason cause) {
        Map<PodSetKey, WaitReason> byPodSet = new LinkedHashMap<>();
        cause.byPodSet().forEach((podSet, own) -> byPodSet.put(podSet, explain(List.of(podSet), own)));
        List<PodSetKey> excluded = podSets.stream()
                .filter(podSet -> GroupVendor.excludes(podSet.shape()))
                .toList();
        if (cause.code() == WaitReason.Code.UNSUPPORTED && !excluded.isEmpty()) {
            String kind = excluded.getFirst().taskKey().gpuKind();
            return new WaitReason(
                    WaitReason.Code.MIXED_GPU_VENDORS,
                    "a pod was created for the kind of GPU " + WireValues.quote(kind) + ", but " + describeVendor()
                            + describeFixed(excluded),
                    null,
                    byPodSet,
                    "");
        }
        boolean hasKind =
                podSets.stream().anyMatch(podSet -> !podSet.taskKey().gpuKind().isEmpty());
        if (!hasKind || !(cause.code().isForCapacity() || cause.code().isUnresolvable())) {
            return cause;
        }
        return new WaitReason(
                cause.code(),
                cause.message() + describeFixed(podSets) + (vendor.isEmpty() ? "" : "; " + describeVendor()),
                cause.scarce(),
                byPodSet,
                "");
    }

    private String describeVendor() {
        return "its group keeps to GPUs of the vendor " + WireValues.quote(vendor) + "; "
                + GpuVendorRule.HOW_TO_ALLOW_A_MIX;
    }

    private String describeFixed(List<PodSetKey> podSets) {
        String kinds = podSets.stream()
                .map(PodSetKey::taskKey)
                .filter(irreplaceable::contains)
                .map(TaskGpuKindKey::gpuKind)
                .distinct()
                .sorted()
                .collect(Collectors.joining(", "));
        return kinds.isEmpty()
                ? ""
                : "; the kind of GPU (" + kinds + ") was fixed when the pod was created, and to replace the pod could"
                        + " cost its owner a retry or its work; create it again to have the kind chosen anew";
    }
}

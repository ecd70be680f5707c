package io.merapi.scheduler.gpu;

import static java.util.Objects.requireNonNull;

import io.merapi.api.gpu.GpuReplacementAnnotation;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GroupVendor;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.queueing.SchedulingSignature;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives waiting pods outside a vcjob another kind of GPU. It names the kinds on the PodGroup for admission to read, and
 * deletes the pods so that their owner creates new ones. Those are expected meanwhile, so their capacity is held.
 */
public final class GpuPodReplacer {
    /** How long admission follows the annotation. An owner normally replaces a pod within a second. */
    private static final Duration FOLLOWED_FOR = Duration.ofSeconds(30);

    /** The pods of the gang's last replacement, until their successors have arrived. */
    private static final class InProgress implements FeatureStates.State {
        List<PodInfo> pods = List.of();
    }

    private final ClusterCache cache;
    private final ReplaceableGpuPods replaceable;
    private final GroupVendorReconciler vendors;

    public GpuPodReplacer(ClusterCache cache) {
        this.vendors = new GroupVendorReconciler(cache);
        this.cache = cache;
        this.replaceable = new ReplaceableGpuPods(cache);
    }

    /** Updates the gang's vendor, and stops expecting replacements if a pod could not be deleted, and so is back. */
    public void reconcile(Gang gang) {
        if (gang.expectedPods().isVcjob()) {
            return;
        }
        if (!gang.expectedPods().outstanding().isEmpty()
                && gang.featureStates().get(InProgress.class, InProgress::new).pods.stream()
                        .anyMatch(pod -> pod.stage() != PodStage.LEAVING)) {
            gang.expectedPods().end();
        }
        vendors.reconcile(gang);
    }

    /** For a gang that is not a vcjob's: the waiting pods that could be replaced. */
    public SwitchableGpuPods switchablePods(Gang gang) {
        return replaceable.of(gang);
    }

    /** Null unless the gang's wait reason must say that its pods keep their kinds or their vendor. */
    public SchedulingSignature.@Nullable Part keyOf(Gang gang) {
        return FixedGpuKinds.of(gang, replaceable);
    }

    /** {@code choice} has the number of waiting pods for each task and kind. As many as possible keep their kind. */
    void replace(
            Gang gang, SwitchableGpuPods switchable, Map<String, Map<String, Integer>> choice, CurrentCycle cycle) {
        Map<String, List<PodInfo>> waiting = ReplaceableGpuPods.waitingByRole(gang);
        List<PodInfo> replaced = new ArrayList<>();
        Map<String, Map<String, Integer>> coming = new TreeMap<>();
        choice.forEach((role, byKind) -> {
            Map<String, Integer> lacking = new TreeMap<>(byKind);
            // The first pod is the one whose volumes the kinds were judged by, so it is the first to be replaced.
            for (PodInfo pod : waiting.getOrDefault(role, List.of()).reversed()) {
                if (lacking.merge(replaceable.kindOf(pod), -1, Integer::sum) < 0) {
                    replaced.add(pod);
                }
            }
            lacking.values().removeIf(count -> count <= 0);
            coming.put(role, lacking);
        });
        if (replaced.isEmpty()) {
            return;
        }
        cache.replacePods(gang, replaced, switchable.podSetsFor(coming));
        gang.featureStates().get(InProgress.class, InProgress::new).pods = replaced;
        Set<String> kinds = coming.values().stream()
                .flatMap(byKind -> byKind.keySet().stream())
                .collect(Collectors.toCollection(TreeSet::new));
        kinds.stream()
                .flatMap(kind -> Stream.ofNullable(switchable.vendorByKind().get(kind)))
                .findFirst()
                .ifPresent(vendor -> cache.setVendor(gang, new GroupVendor(vendor)));
        cycle.add(new Effect.ReplacePods(
                replaced.stream().map(PodInfo::ref).toList(),
                gang.key(),
                requireNonNull(gang.facts()).ref(),
                new GpuReplacementAnnotation(cycle.now().plus(FOLLOWED_FOR), totals(gang, coming)),
                "it cannot start on its kind of GPU, and its replacement is to get " + String.join(" or ", kinds)));
    }

    /** Admission counts the group's pods of a kind, so it is told how many there should be in all. */
    private static Map<String, Map<String, Integer>> totals(Gang gang, Map<String, Map<String, Integer>> coming) {
        Map<String, Map<String, Integer>> totals = new TreeMap<>();
        coming.forEach((role, byKind) -> totals.put(role, new TreeMap<>(byKind)));
        gang.pods().stream(PodStage.UNFINISHED)
                .map(PodInfo::taskKey)
                .forEach(task -> totals.getOrDefault(task.role(), new TreeMap<>())
                        .computeIfPresent(task.gpuKind(), (_, count) -> count + 1));
        return totals;
    }
}

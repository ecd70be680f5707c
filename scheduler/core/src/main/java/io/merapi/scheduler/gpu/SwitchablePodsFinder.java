package io.merapi.scheduler.gpu;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.GpuTasks;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import io.merapi.scheduler.cache.TaskGpuKindKey;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.placement.PlacementAttempt;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds which of a gang's pending pods could have another kind of GPU, and which kinds those are. */
public final class SwitchablePodsFinder {
    private final GpuVendorLimits vendors;
    private final GpuKindSearch search;

    SwitchablePodsFinder(GpuVendorLimits vendors, GpuKindSearch search) {
        this.vendors = vendors;
        this.search = search;
    }

    /**
     * In a gang that may mix kinds, pods can be switched one by one once they all exist. Otherwise a task is switched
     * as a whole, before any of its pods has an assignment.
     */
    public SwitchableGpuPods find(Gang gang, Map<PodSetKey, Integer> pending) {
        PodGroupFacts group = gang.facts();
        if (gang.gpuTasks().byRole().isEmpty() || group == null) {
            return SwitchableGpuPods.NONE;
        }
        boolean mixed = group.spec().mixesGpuKinds();
        Predicate<String> movable = role -> mixed
                ? requireNonNull(gang.gpuTasks().byRole().get(role)).replicas() <= GpuTasks.MAX_MIXED_PODS
                        && (GpuKindChoiceReconciler.hasNoPods(gang, role) || !expectsPods(gang, role))
                : !GpuKindChoiceReconciler.isCommitted(gang, role);
        return switchable(
                gang,
                pending,
                gang.unassignedMinimum(),
                movable,
                vendors.open(gang, movable.negate().or(role -> GpuKindChoiceReconciler.isCommitted(gang, role))));
    }

    private static SwitchableGpuPods switchable(
            Gang gang,
            Map<PodSetKey, Integer> pending,
            GangMinimum needed,
            Predicate<String> movable,
            @Nullable Set<String> openVendors) {
        Map<String, List<PodSetKey>> podSetsByRole =
                pending.keySet().stream().collect(Collectors.groupingBy(PodSetKey::role));
        Map<String, SwitchableGpuPods.Task> tasks = new TreeMap<>();
        gang.gpuTasks().byRole().forEach((role, task) -> {
            List<PodSetKey> podSetKeys = podSetsByRole.getOrDefault(role, List.of());
            List<String> kinds = GpuKindChoiceReconciler.kindsOf(gang, task, openVendors);
            boolean hasOther = podSetKeys.stream()
                    .anyMatch(podSetKey -> kinds.stream()
                            .anyMatch(kind -> !kind.equals(podSetKey.taskKey().gpuKind())));
            if (hasOther && movable.test(role)) {
                Map<String, Integer> byKind = new TreeMap<>();
                podSetKeys.forEach(podSetKey ->
                        byKind.merge(podSetKey.taskKey().gpuKind(), pending.getOrDefault(podSetKey, 0), Integer::sum));
                PodSetKey model = podSetKeys.getFirst();
                List<PodSetKey> options =
                        kinds.stream().map(kind -> ofKind(gang, model, kind)).toList();
                tasks.put(role, new SwitchableGpuPods.Task(options, byKind, needed.of(role)));
            }
        });
        return tasks.isEmpty()
                ? SwitchableGpuPods.NONE
                : new SwitchableGpuPods(
                        tasks,
                        requireNonNull(gang.facts()).spec().mixesGpuKinds(),
                        openVendors == null
                                ? Map.of()
                                : requireNonNull(gang.gpuTasks().oneVendor()).vendorByKind());
    }

    /** The same pods with other kinds for their unbound tasks, for each choice that the free capacity may allow. */
    public List<Map<PodSetKey, Integer>> withOtherKinds(Gang gang, QueueInfo queue, Map<PodSetKey, Integer> pods) {
        Predicate<String> hasBegun = role -> gang.pods().count(role, GpuKindChoiceReconciler.BEGUN) > 0;
        SwitchableGpuPods switchable =
                switchable(gang, pods, gang.missing(PodStage.PLACED), hasBegun.negate(), vendors.open(gang, hasBegun));
        if (switchable.isNone()) {
            return List.of();
        }
        return search.combinations(queue, gang.nodeAccess(), switchable, PlacementAttempt::podsThatFit).stream()
                .map(choice -> {
                    Map<PodSetKey, Integer> other = new LinkedHashMap<>(pods);
                    other.keySet().removeIf(podSetKey -> choice.containsKey(podSetKey.role()));
                    other.putAll(switchable.podSetsFor(choice));
                    return other;
                })
                .toList();
    }

    /** Pods of another kind are new pods, so each has new ResourceClaims, and does not share those of the model. */
    private static PodSetKey ofKind(Gang gang, PodSetKey model, String kind) {
        PodSetKey expected = gang.expectedPods().podSetKey(new TaskGpuKindKey(model.role(), kind));
        return new PodSetKey(
                model.role(),
                model.priority(),
                expected.shape(),
                model.constraints().withDevicesOf(expected.constraints()));
    }

    private static boolean expectsPods(Gang gang, String role) {
        return gang.expectedPods().outstanding().keySet().stream()
                .anyMatch(taskKey -> taskKey.role().equals(role));
    }
}

package io.merapi.scheduler.gpu;

import static java.util.Objects.requireNonNull;

import io.merapi.api.gpu.GpuRequestAnnotation;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GroupVendor;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import io.merapi.scheduler.facts.pod.AnyGpuFacts;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the waiting pods outside a vcjob that could be replaced by pods for another kind of GPU, and works out how they
 * would look on each kind.
 */
record ReplaceableGpuPods(ClusterCache cache) {

    /** Stands for a kind that was edited after the pod was created, so that even the same kind is a change. */
    private static final String OUTDATED = "";

    SwitchableGpuPods of(Gang gang) {
        if (!gang.pods().hasWaitingAnyGpuPods()
                || !gang.expectedPods().outstanding().isEmpty()) {
            return SwitchableGpuPods.NONE;
        }
        Map<String, List<PodInfo>> byRole = waitingByRole(gang);
        byRole.values().removeIf(pods -> !areReplaceableAlike(pods));
        boolean vendorIsFixed = GroupVendorReconciler.held(gang, PodStage.WITH_ASSIGNMENT)
                        .findAny()
                        .isPresent()
                || GroupVendorReconciler.held(gang, PodStage.UNFINISHED)
                        .anyMatch(pod -> !byRole.containsKey(pod.role()));
        Map<String, SwitchableGpuPods.Task> tasks = new TreeMap<>();
        Map<String, String> vendorByKind = new TreeMap<>();
        byRole.forEach((role, pods) -> {
            PodInfo model = pods.getFirst();
            boolean held = GroupVendor.appliesTo(model.facts(), gang);
            List<ResolvedGpuKind> kinds = eligibleKinds(model)
                    .filter(kind -> !(held && vendorIsFixed)
                            || kind.spec().vendor().equals(gang.vendor().name()))
                    .toList();
            Map<String, Integer> present = new TreeMap<>();
            pods.forEach(pod -> present.merge(kindOf(pod), 1, Integer::sum));
            if (kinds.stream().anyMatch(kind -> !present.keySet().equals(Set.of(kind.name())))) {
                tasks.put(
                        role,
                        new SwitchableGpuPods.Task(
                                kinds.stream()
                                        .map(kind -> onKind(gang, model, kind))
                                        .toList(),
                                present,
                                gang.unassignedMinimum().of(role)));
            }
        });
        boolean hasHeldTask = byRole.values().stream()
                .anyMatch(pods -> GroupVendor.appliesTo(pods.getFirst().facts(), gang));
        if (hasHeldTask && !vendorIsFixed) {
            // A task that has only one kind cannot follow the others to another vendor.
            boolean mayChange = tasks.size() == byRole.size();
            cache.gpuKinds().models().stream()
                    .filter(kind -> mayChange
                            || kind.spec().vendor().equals(gang.vendor().name()))
                    .forEach(kind -> vendorByKind.put(kind.name(), kind.spec().vendor()));
        }
        return tasks.isEmpty() ? SwitchableGpuPods.NONE : new SwitchableGpuPods(tasks, true, vendorByKind);
    }

    static Map<String, List<PodInfo>> waitingByRole(Gang gang) {
        return gang.pods().stream(Set.of(PodStage.WAITING))
                .sorted(PodInfo.ORDER)
                .collect(Collectors.groupingBy(pod -> pod.facts().role(), TreeMap::new, Collectors.toList()));
    }

    /** Admission tells replacements apart only by their task, so all waiting pods of the task must ask for the same. */
    private static boolean areReplaceableAlike(List<PodInfo> pods) {
        AnyGpuFacts first = pods.getFirst().facts().anyGpu();
        return first != null
                && pods.stream()
                        .map(pod -> pod.facts().anyGpu())
                        .allMatch(gpu -> gpu != null
                                && gpu.replaceable()
                                && gpu.choice().request().equals(first.choice().request()));
    }

    /** The kinds that meet the pod's request, and that no ResourceQuota would refuse a replacement. */
    Stream<ResolvedGpuKind> eligibleKinds(PodInfo pod) {
        GpuRequestAnnotation choice = requireNonNull(pod.facts().anyGpu()).choice();
        return choice.request().eligibleKinds(cache.gpuKinds().models()).stream()
                .filter(kind -> kind.spec().resourceName().equals(choice.resource())
                        || isWithinQuota(
                                pod.ref().namespace(),
                                "requests." + kind.spec().resourceName(),
                                choice.request().count()));
    }

    private boolean isWithinQuota(String namespace, String key, int units) {
        return cache.quotas().in(namespace).stream()
                .filter(quota -> quota.scopes().isEmpty())
                .allMatch(quota -> quota.hard().getOrDefault(key, Long.MAX_VALUE) - quota.used(key) >= units);
    }

    /** The name of the pod's kind, unless the pod was made for an earlier spec of it. */
    String kindOf(PodInfo pod) {
        String name = pod.taskKey().gpuKind();
        String revision = requireNonNull(pod.facts().anyGpu()).revision();
        return cache.gpuKinds().models().stream()
                        .anyMatch(kind ->
                                kind.name().equals(name) && !kind.revision().equals(revision))
                ? OUTDATED
                : name;
    }

    private PodSetKey onKind(Gang gang, PodInfo pod, ResolvedGpuKind kind) {
        AnyGpuFacts gpu = requireNonNull(pod.facts().anyGpu());
        PodSetKey own = pod.podSetKey();
        return new PodSetKey(
                own.role(),
                own.priority(),
                cache.shapeOf(
                        gang,
                        gpu.withoutKind(pod.facts().requirements())
                                .withGpus(gpu.choice().request(), kind)),
                own.constraints());
    }
}

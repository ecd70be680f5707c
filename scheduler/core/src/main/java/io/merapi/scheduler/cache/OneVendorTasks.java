package io.merapi.scheduler.cache;

import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.GpuVendorRule;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.PodGroupFacts.TaskTemplate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The GPU tasks of a job that must keep to one vendor, with those that have yet to start.
 *
 * @param vendorByKind the vendor of each kind of GPU in the cluster
 */
public record OneVendorTasks(GpuVendorRule rule, Map<String, String> vendorByKind, List<Task> tasks) {
    /**
     * One task that uses GPUs.
     *
     * @param options a pod set for each kind that meets its request, or its only one if it names a vendor's resource
     * @param later whether it waits for other tasks
     */
    public record Task(String role, List<PodSetKey> options, int minimum, boolean later) {}

    /** Null if the rule could make no difference to the job. */
    static @Nullable OneVendorTasks of(
            Gang gang,
            PodGroupFacts.Spec spec,
            List<ResolvedGpuKind> kinds,
            Function<TaskTemplate, List<PodSetKey>> options) {
        Map<String, Set<String>> possible = new LinkedHashMap<>();
        Map<String, Set<String>> named = new LinkedHashMap<>();
        List<Task> tasks = new ArrayList<>();
        for (boolean later : List.of(false, true)) {
            for (TaskTemplate task : later ? spec.laterTasks() : spec.tasks()) {
                GpuRequest request = task.gpu();
                Set<String> vendors = request != null
                        ? GpuVendorRule.vendorsOf(request.eligibleKinds(kinds))
                        : GpuVendorRule.vendorsNamed(
                                task.requirements().requests(),
                                task.requirements().hardware().gpuKind(),
                                kinds);
                if (!vendors.isEmpty() && !possible.containsKey(task.role()) && !named.containsKey(task.role())) {
                    (request != null ? possible : named).put(task.role(), vendors);
                    int minimum = later ? task.replicas() : Math.max(1, gang.minimum.of(task.role()));
                    tasks.add(new Task(task.role(), options.apply(task), minimum, later));
                }
            }
        }
        var rule = new GpuVendorRule(possible, named);
        boolean matters =
                rule.suitableVendors().size() != 1 || rule.possibleVendors().size() > 1;
        return possible.isEmpty() || !matters || (tasks.size() == 1 && !spec.mixesGpuKinds())
                ? null
                : new OneVendorTasks(
                        rule,
                        kinds.stream()
                                .collect(Collectors.toMap(
                                        ResolvedGpuKind::name,
                                        kind -> kind.spec().vendor())),
                        tasks);
    }

    public boolean hasLaterTasks() {
        return tasks.stream().anyMatch(Task::later);
    }

    /** A kind that does not exist is of no vendor. */
    public boolean isOf(Collection<String> vendors, String kind) {
        String vendor = vendorByKind.get(kind);
        return vendor != null && vendors.contains(vendor);
    }

    public Set<String> vendorsOf(Stream<String> kinds) {
        return kinds.flatMap(kind -> Stream.ofNullable(vendorByKind.get(kind)))
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }
}

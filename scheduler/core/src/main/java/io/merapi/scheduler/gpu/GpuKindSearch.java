package io.merapi.scheduler.gpu;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.NodeReservationAccess;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import io.merapi.scheduler.gpu.GpuKindCombinations.Combination;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.PlacementAttempt;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Lists the ways to give kinds of GPU to a gang's pods, vendor by vendor if all must have one vendor. */
record GpuKindSearch(ResourceIndex resources, Placer placer) {
    /** A combination, and its place among those of its vendor. */
    private record Ranked(Combination combination, int place) {}

    /**
     * Each result has, for each task, the number of pods of each kind. The best comes first. Vendors take turns, so that
     * a caller who tries only the first few tries every vendor.
     *
     * @param capacity how many of an attempt's pods fit: now, or on empty nodes
     */
    List<Map<String, Map<String, Integer>>> combinations(
            QueueInfo queue,
            NodeReservationAccess access,
            SwitchableGpuPods switchable,
            ToIntFunction<PlacementAttempt> capacity) {
        // Several tasks may want the same kind, so the count of pods that fit must go on beyond this task's own.
        int enough = Math.clamp(
                switchable.byRole().values().stream()
                        .mapToLong(
                                task -> task.size() * gpusPerPod(task.options().getFirst()))
                        .sum(),
                1,
                Integer.MAX_VALUE);
        ToIntFunction<PodSetKey> podsThatFit = podSetKey -> capacity.applyAsInt(placer.attempt(
                queue, new GangRequest(GangMinimum.ONE, List.of(new GangRequest.PodSet(podSetKey, enough)), access)));
        if (switchable.vendorByKind().isEmpty()) {
            return GpuKindCombinations.of(switchable, podsThatFit, this::gpusPerPod).stream()
                    .map(Combination::pods)
                    .toList();
        }
        List<Ranked> all = new ArrayList<>();
        for (SwitchableGpuPods ofVendor : byVendor(switchable)) {
            List<Combination> found = GpuKindCombinations.of(ofVendor, podsThatFit, this::gpusPerPod);
            IntStream.range(0, found.size()).forEach(place -> all.add(new Ranked(found.get(place), place)));
        }
        return all.stream()
                .sorted(Comparator.<Ranked, Boolean>comparing(
                                ranked -> !ranked.combination().allFit())
                        .thenComparingInt(Ranked::place))
                .map(ranked -> ranked.combination().pods())
                .toList();
    }

    private long gpusPerPod(PodSetKey option) {
        ResourceVector request = option.shape().request();
        return Math.clamp(
                request.positiveResources()
                        .filter(resources::isGpu)
                        .mapToLong(request::get)
                        .max()
                        .orElse(1),
                1,
                Integer.MAX_VALUE);
    }

    /** The pods as limited to each vendor that suits all tasks. A vendor whose kinds the tasks rank higher goes first. */
    private static List<SwitchableGpuPods> byVendor(SwitchableGpuPods all) {
        return all.kinds().stream()
                .flatMap(kind -> Stream.ofNullable(all.vendorByKind().get(kind)))
                .distinct()
                .flatMap(vendor -> limitedTo(all, vendor).stream())
                .sorted(Comparator.comparingLong(limited -> limited.byRole().entrySet().stream()
                        .mapToLong(task -> requireNonNull(all.byRole().get(task.getKey()))
                                .options()
                                .indexOf(task.getValue().options().getFirst()))
                        .sum()))
                .toList();
    }

    /** Pods that have another vendor's kind count as having this vendor's best, since they cannot keep their own. */
    private static Optional<SwitchableGpuPods> limitedTo(SwitchableGpuPods all, String vendor) {
        Predicate<String> isOfVendor = kind -> vendor.equals(all.vendorByKind().get(kind));
        Map<String, SwitchableGpuPods.Task> tasks = new TreeMap<>();
        for (var entry : all.byRole().entrySet()) {
            SwitchableGpuPods.Task task = entry.getValue();
            List<PodSetKey> options = task.options().stream()
                    .filter(option -> isOfVendor.test(option.taskKey().gpuKind()))
                    .toList();
            if (options.isEmpty()) {
                return Optional.empty();
            }
            String best = options.getFirst().taskKey().gpuKind();
            Map<String, Integer> pods = new TreeMap<>();
            task.pods().forEach((kind, count) -> pods.merge(isOfVendor.test(kind) ? kind : best, count, Integer::sum));
            tasks.put(entry.getKey(), new SwitchableGpuPods.Task(options, pods, task.needed()));
        }
        return Optional.of(new SwitchableGpuPods(tasks, all.mayMixKinds(), Map.of()));
    }
}

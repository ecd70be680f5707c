package io.merapi.scheduler.gpu;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;

/**
 * Lists the ways to give kinds of GPU to the pods of a gang, the best first, going by how many pods fit on each kind.
 */
final class GpuKindCombinations {
    private static final int MAX_FOUND = 32;
    private static final int MAX_STEPS = 1_000;
    /** For a task that may mix kinds, each subset of its best 4 kinds is left out in turn. */
    private static final int KINDS_SKIPPED = 4;

    /**
     * One way to choose.
     *
     * @param pods for each task, the number of pods of each kind
     * @param allFit whether there is capacity for every pod, and not just for the minimum
     */
    record Combination(Map<String, Map<String, Integer>> pods, boolean allFit) {}

    /** What a pod takes of each GPU. {@code memory} differs between tasks only on a shared kind. */
    private record Portion(String kind, long memory) {
        static Portion of(PodSetKey option) {
            return new Portion(
                    option.taskKey().gpuKind(), option.shape().cards().budget());
        }
    }

    private final SwitchableGpuPods switchable;
    private final List<String> roles;
    private final ToIntFunction<PodSetKey> podsThatFit;
    private final ToLongFunction<PodSetKey> gpusPerPod;
    private final Map<PodSetKey, Integer> fitCache = new HashMap<>();
    private final Map<Portion, Long> gpusTaken = new HashMap<>();
    private final Map<String, Map<String, Integer>> chosen = new LinkedHashMap<>();
    private final List<Combination> found = new ArrayList<>();
    private int steps;
    private boolean countsOtherTasks = true;

    private GpuKindCombinations(
            SwitchableGpuPods switchable, ToIntFunction<PodSetKey> podsThatFit, ToLongFunction<PodSetKey> gpusPerPod) {
        this.switchable = switchable;
        this.podsThatFit = podsThatFit;
        this.gpusPerPod = gpusPerPod;
        // Tasks with few kinds to choose from go first, so that a task with more does not take theirs.
        this.roles = switchable.byRole().keySet().stream()
                .sorted(Comparator.comparingInt(role -> task(role).options().size()))
                .toList();
    }

    static List<Combination> of(
            SwitchableGpuPods switchable, ToIntFunction<PodSetKey> capacity, ToLongFunction<PodSetKey> gpusPerPod) {
        var combinations = new GpuKindCombinations(switchable, capacity, gpusPerPod);
        combinations.extend(0, true);
        if (combinations.found.isEmpty() && combinations.roles.size() > 1) {
            // A task may be limited by its CPUs, and so fit beside the others although they seem to take its GPUs.
            combinations.countsOtherTasks = false;
            combinations.extend(0, false);
        }
        return combinations.found;
    }

    private SwitchableGpuPods.Task task(String role) {
        return requireNonNull(switchable.byRole().get(role));
    }

    private void extend(int position, boolean allFit) {
        if (position == roles.size()) {
            found.add(new Combination(new LinkedHashMap<>(chosen), allFit));
            return;
        }
        String role = roles.get(position);
        for (Map<String, Integer> split : splits(task(role))) {
            if (found.size() >= MAX_FOUND || ++steps > MAX_STEPS + roles.size()) {
                return;
            }
            boolean fits = task(role).options().stream()
                    .allMatch(option -> split.getOrDefault(option.taskKey().gpuKind(), 0) <= left(option));
            Map<Portion, Long> before = Map.copyOf(gpusTaken);
            for (PodSetKey option : task(role).options()) {
                String kind = option.taskKey().gpuKind();
                gpusTaken.merge(
                        Portion.of(option),
                        (long) Math.min(
                                        split.getOrDefault(kind, 0),
                                        switchable.mayMixKinds()
                                                ? left(option)
                                                : Math.max(1, task(role).needed()))
                                * gpusPerPod.applyAsLong(option),
                        Long::sum);
            }
            chosen.put(role, split);
            extend(position + 1, allFit && fits);
            gpusTaken.clear();
            gpusTaken.putAll(before);
        }
    }

    /**
     * The ways to split one task over the kinds. Those in which all its pods fit come first, then those in which only
     * its minimum does. A task that the gang can start without may also keep its present kinds.
     */
    private Set<Map<String, Integer>> splits(SwitchableGpuPods.Task task) {
        Set<Map<String, Integer>> splits = new LinkedHashSet<>();
        for (int enough : List.of(task.size(), Math.max(1, task.needed()))) {
            for (int skipped = 0;
                    switchable.mayMixKinds()
                            && skipped
                                    < 1
                                            << Math.min(
                                                    KINDS_SKIPPED,
                                                    task.options().size());
                    skipped++) {
                mix(task, skipped, enough).ifPresent(splits::add);
            }
            task.options().stream()
                    .filter(option -> left(option) >= enough)
                    .forEach(option -> splits.add(Map.of(option.taskKey().gpuKind(), task.size())));
        }
        if (task.needed() == 0) {
            splits.add(task.pods());
        }
        return splits;
    }

    /**
     * Fills the kinds in order, leaving out those whose bits are set in {@code skipped}. Pods that fit nowhere keep the
     * kinds that they have.
     */
    private Optional<Map<String, Integer>> mix(SwitchableGpuPods.Task task, int skipped, int enough) {
        Map<String, Integer> split = new LinkedHashMap<>();
        int rest = task.size();
        for (int position = 0; position < task.options().size(); position++) {
            PodSetKey option = task.options().get(position);
            int pods = position < KINDS_SKIPPED && (skipped >> position & 1) == 1 ? 0 : Math.min(rest, left(option));
            if (pods > 0) {
                split.put(option.taskKey().gpuKind(), pods);
                rest -= pods;
            }
        }
        if (task.size() - rest < enough) {
            return Optional.empty();
        }
        for (var now : task.pods().entrySet()) {
            int staying = Math.min(rest, now.getValue() - split.getOrDefault(now.getKey(), 0));
            if (staying > 0) {
                split.merge(now.getKey(), staying, Integer::sum);
                rest -= staying;
            }
        }
        return Optional.of(split);
    }

    /**
     * How many such pods fit beside those of the tasks before. A smaller portion of a shared card may fit in memory that
     * these pods could not use, so it is not counted against them. The caller's placement finds out if it does not.
     */
    private int left(PodSetKey option) {
        Portion own = Portion.of(option);
        long gpus = gpusTaken.entrySet().stream()
                .filter(other -> other.getKey().kind().equals(own.kind())
                        && other.getKey().memory() >= own.memory())
                .mapToLong(Map.Entry::getValue)
                .sum();
        long taken = countsOtherTasks ? Math.ceilDiv(gpus, gpusPerPod.applyAsLong(option)) : 0;
        return (int) Math.max(0, fitCache.computeIfAbsent(option, podsThatFit::applyAsInt) - taken);
    }
}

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

/**
 * Lists the ways to give kinds of GPU to the pods of a gang, the best first, going by how many pods fit on each kind.
 */
final class GpuKindCombinations {
    private static final int MAX_FOUND = 32;
    private static final int MAX_STEPS = 1_000;
    /** For a task that may mix kinds, each subset of its best 4 kinds is left out in turn. */
    private static final int KINDS_SKIPPED = 4;

    private final SwitchableGpuPods switchable;
    private final List<String> roles;
    private final ToIntFunction<PodSetKey> podsThatFit;
    private final ToIntFunction<String> gpusPerPod;
    private final Map<PodSetKey, Integer> fitCache = new HashMap<>();
    private final Map<String, Long> gpusTaken = new HashMap<>();
    private final Map<String, Map<String, Integer>> chosen = new LinkedHashMap<>();
    private final List<Map<String, Map<String, Integer>>> found = new ArrayList<>();
    private int steps;

    private GpuKindCombinations(
            SwitchableGpuPods switchable, ToIntFunction<PodSetKey> podsThatFit, ToIntFunction<String> gpusPerPod) {
        this.switchable = switchable;
        this.podsThatFit = podsThatFit;
        this.gpusPerPod = gpusPerPod;
        // Tasks with few kinds to choose from go first, so that a task with more does not take theirs.
        this.roles = switchable.byRole().keySet().stream()
                .sorted(Comparator.comparingInt(role -> task(role).options().size()))
                .toList();
    }

    /** Each result has, for each task, the number of pods of each kind. */
    static List<Map<String, Map<String, Integer>>> of(
            SwitchableGpuPods switchable, ToIntFunction<PodSetKey> capacity, ToIntFunction<String> gpusPerPod) {
        var combinations = new GpuKindCombinations(switchable, capacity, gpusPerPod);
        combinations.extend(0);
        return combinations.found;
    }

    private SwitchableGpuPods.Task task(String role) {
        return requireNonNull(switchable.byRole().get(role));
    }

    private void extend(int position) {
        if (position == roles.size()) {
            found.add(new LinkedHashMap<>(chosen));
            return;
        }
        String role = roles.get(position);
        for (Map<String, Integer> split : splits(task(role))) {
            if (found.size() >= MAX_FOUND || ++steps > MAX_STEPS + roles.size()) {
                return;
            }
            Map<String, Long> before = Map.copyOf(gpusTaken);
            for (PodSetKey option : task(role).options()) {
                String kind = option.taskKey().gpuKind();
                gpusTaken.merge(
                        kind,
                        (long) Math.min(
                                        split.getOrDefault(kind, 0),
                                        switchable.mayMixKinds()
                                                ? left(option)
                                                : Math.max(1, task(role).needed()))
                                * gpusPerPod.applyAsInt(role),
                        Long::sum);
            }
            chosen.put(role, split);
            extend(position + 1);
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

    private int left(PodSetKey option) {
        long taken = Math.ceilDiv(
                gpusTaken.getOrDefault(option.taskKey().gpuKind(), 0L), gpusPerPod.applyAsInt(option.role()));
        return (int) Math.max(0, fitCache.computeIfAbsent(option, podsThatFit::applyAsInt) - taken);
    }
}

package io.merapi.scheduler.cache;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The waiting pods of a gang that could still be replaced by pods for another kind of GPU, by task.
 *
 * @param vendorByKind the vendor of each kind if all tasks must have one vendor, and otherwise empty
 */
public record SwitchableGpuPods(Map<String, Task> byRole, boolean mayMixKinds, Map<String, String> vendorByKind) {
    public static final SwitchableGpuPods NONE = new SwitchableGpuPods(Map.of(), false, Map.of());

    /**
     * One task's pods.
     *
     * @param options a pod set for each kind that meets the request, the best first
     * @param pods how many pods have each kind now
     * @param needed how many of them the gang's minimum cannot do without
     */
    public record Task(List<PodSetKey> options, Map<String, Integer> pods, int needed) {
        public int size() {
            return pods.values().stream().mapToInt(count -> count).sum();
        }
    }

    public boolean isNone() {
        return byRole.isEmpty();
    }

    List<Shape> shapes(PodSetKey podSetKey) {
        Task task = byRole.get(podSetKey.role());
        return task == null
                ? List.of(podSetKey.shape())
                : task.options().stream().map(PodSetKey::shape).toList();
    }

    /** These pods with one way to choose for them: the number of pods for each task and kind. */
    public Map<PodSetKey, Integer> podSetsFor(Map<String, Map<String, Integer>> choice) {
        Map<PodSetKey, Integer> podSets = new LinkedHashMap<>();
        byRole.forEach((role, task) -> task.options().forEach(option -> {
            int count = choice.getOrDefault(role, Map.of())
                    .getOrDefault(option.taskKey().gpuKind(), 0);
            if (count > 0) {
                podSets.put(option, count);
            }
        }));
        return podSets;
    }

    /** The kinds that any of the pods could have. */
    public List<String> kinds() {
        return byRole.values().stream()
                .flatMap(task -> task.options().stream())
                .map(podSetKey -> podSetKey.taskKey().gpuKind())
                .distinct()
                .toList();
    }
}

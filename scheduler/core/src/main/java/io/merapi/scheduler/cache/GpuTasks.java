package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Names;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.scheduler.facts.PodFacts;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of a gang that leave the kind of their GPUs to the scheduler, and what has been chosen for them.
 *
 * @param oneVendor null unless the job must keep to one vendor, and its tasks could have several
 */
public record GpuTasks(
        Map<String, Task> byRole,
        GpuChoiceAnnotation choice,
        @Nullable OneVendorTasks oneVendor) {
    /** The most pods in a task that mixes kinds of GPU. The job controller runs no larger job. */
    public static final int MAX_MIXED_PODS = 100_000;

    static final GpuTasks NONE = new GpuTasks(Map.of(), GpuChoiceAnnotation.NONE, null);

    /** {@code kinds} are the kinds that meet the request, the best first. */
    public record Task(int replicas, GpuRequest request, List<String> kinds) {}

    /** Lower for a better kind. */
    public int rank(TaskGpuKindKey taskKey) {
        Task task = byRole.get(taskKey.role());
        return task == null ? 0 : task.kinds().indexOf(taskKey.gpuKind());
    }

    public GpuTasks with(GpuChoiceAnnotation next) {
        return new GpuTasks(byRole, next, oneVendor);
    }

    /** How many pods of the task each kind has. Empty while nothing is chosen. */
    public Map<String, Integer> sizes(String role) {
        int replicas = requireNonNull(byRole.get(role)).replicas();
        if (choice.kinds(role).size() == 1) {
            return Map.of(choice.kinds(role).iterator().next(), replicas);
        }
        var sizes = new TreeMap<String, Integer>();
        choice.indexes(role, Math.min(replicas, MAX_MIXED_PODS))
                .forEach((kind, indexes) -> sizes.put(kind, indexes.cardinality()));
        return sizes;
    }

    /**
     * Whether the pod was created for a kind other than the one that is now chosen. It is never bound, and the job
     * controller replaces it.
     */
    boolean isForOtherKind(PodFacts pod) {
        String made = pod.requirements().hardware().gpuKind();
        String chosen = made.isEmpty()
                ? null
                : choice.kindOf(pod.role(), Names.podIndex(pod.ref().name()));
        return chosen != null && !chosen.equals(made);
    }
}

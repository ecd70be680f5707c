package io.merapi.controller.core.job.desired;

import io.merapi.api.WireValues;
import io.merapi.api.scheduling.TaskShapes.TaskShape;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.TaskPods;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Decides how many pods of each task may be created now. Creations are sent in parallel, so under a ResourceQuota the
 * pods above the minimum could use up what the minimum needs. Pods are therefore created in three steps, each once the
 * previous one is complete: the gang's minMember, the rest of each task's minAvailable, and all other pods. A job that
 * needs all its pods has only one step.
 */
public final class PodCreationLimiter {
    private PodCreationLimiter() {}

    /** The numbers include pending creations. A task that is not in the result may create none. */
    public static Map<TaskPods, Integer> allowedCreations(JobSnapshot snapshot, List<TaskPods> tasks, int minMember) {
        Map<TaskPods, Integer> absent = new HashMap<>();
        Map<TaskPods, Integer> belowTaskMinimum = new HashMap<>();
        int lacking = minMember;
        for (TaskPods task : tasks) {
            int missing = (int) task.missing().count();
            int had = task.task().replicas() - missing;
            absent.put(task, missing);
            if (had < task.task().minAvailable()) {
                belowTaskMinimum.put(task, task.task().minAvailable() - had);
            }
            // Pods that finished and were deleted have been taken off minMember.
            lacking -= had - task.finishedAndDeleted().cardinality();
        }
        if (lacking <= 0) {
            return belowTaskMinimum.isEmpty() ? absent : belowTaskMinimum;
        }
        Map<TaskPods, Integer> allowed =
                new HashMap<>(snapshot.resolved().enforcesTaskMinimums() ? belowTaskMinimum : Map.of());
        lacking -= allowed.values().stream().mapToInt(pods -> pods).sum();
        List<TaskPods> ordered = tasks.stream().sorted(byPriority(snapshot)).toList();
        for (Map<TaskPods, Integer> most : List.of(belowTaskMinimum, absent)) {
            for (TaskPods task : ordered) {
                int more =
                        Math.clamp(most.getOrDefault(task, 0) - allowed.getOrDefault(task, 0), 0, Math.max(0, lacking));
                allowed.merge(task, more, Integer::sum);
                lacking -= isRefused(snapshot, task) ? 0 : more;
            }
        }
        return allowed;
    }

    /**
     * The order in which tasks fill the part of minMember that no task's minAvailable covers. The scheduler assumes the
     * same order.
     */
    private static Comparator<TaskPods> byPriority(JobSnapshot snapshot) {
        return Comparator.comparingLong(task -> {
            TaskShape shape = task.task().shape();
            String priorityClass = shape == null ? "" : WireValues.textOr(shape.priorityClassName(), "");
            return -(long) snapshot.cluster().priorities().getOrDefault(priorityClass, 0);
        });
    }

    /**
     * A task whose pods the API server refuses keeps retrying. Meanwhile the pods of other tasks make up minMember.
     */
    private static boolean isRefused(JobSnapshot snapshot, TaskPods task) {
        return snapshot.expectations()
                .failureMessage(JobAction.taskBackoffKey(task.task().name()))
                .isPresent();
    }
}

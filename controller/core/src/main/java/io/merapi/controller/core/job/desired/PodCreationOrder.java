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
 * How many pods each task may ask for now. Creations are sent side by side, so under a ResourceQuota extra pods could take what the
 * minimum needs. Pods are therefore created in three steps, each once the one before it is complete: the gang's minimum, the rest of the
 * tasks' own minimums, and the extra pods. A job whose pods are all needed has only one step.
 */
public final class PodCreationOrder {
    private PodCreationOrder() {}

    /** The numbers include the creations that are under way. A task that is left out gets none. */
    public static Map<TaskPods, Integer> allowedCreations(JobSnapshot snapshot, List<TaskPods> tasks, int minMember) {
        Map<TaskPods, Integer> absent = new HashMap<>();
        Map<TaskPods, Integer> ofOwnMinimum = new HashMap<>();
        int lacking = minMember;
        for (TaskPods task : tasks) {
            int missing = (int) task.missing().count();
            int had = task.task().replicas() - missing;
            absent.put(task, missing);
            if (had < task.task().minAvailable()) {
                ofOwnMinimum.put(task, task.task().minAvailable() - had);
            }
            // Pods that finished and were deleted have been taken off minMember.
            lacking -= had - task.finishedAndDeleted().cardinality();
        }
        if (lacking <= 0) {
            return ofOwnMinimum.isEmpty() ? absent : ofOwnMinimum;
        }
        Map<TaskPods, Integer> allowed =
                new HashMap<>(snapshot.resolved().enforcesTaskMinimums() ? ofOwnMinimum : Map.of());
        lacking -= allowed.values().stream().mapToInt(pods -> pods).sum();
        List<TaskPods> ordered = tasks.stream().sorted(byPriority(snapshot)).toList();
        for (Map<TaskPods, Integer> most : List.of(ofOwnMinimum, absent)) {
            for (TaskPods task : ordered) {
                int more =
                        Math.clamp(most.getOrDefault(task, 0) - allowed.getOrDefault(task, 0), 0, Math.max(0, lacking));
                allowed.merge(task, more, Integer::sum);
                lacking -= isRefused(snapshot, task) ? 0 : more;
            }
        }
        return allowed;
    }

    /** The order in which tasks make up the part of the minimum that may have any role. The scheduler expects the same. */
    private static Comparator<TaskPods> byPriority(JobSnapshot snapshot) {
        return Comparator.comparingLong(task -> {
            TaskShape shape = task.task().shape();
            String priorityClass = shape == null ? "" : WireValues.textOr(shape.priorityClassName(), "");
            return -(long) snapshot.cluster().priorities().getOrDefault(priorityClass, 0);
        });
    }

    /** Such a task keeps trying, and others stand in for it meanwhile. */
    private static boolean isRefused(JobSnapshot snapshot, TaskPods task) {
        return snapshot.expectations()
                .failureMessage(JobAction.taskBackoffKey(task.task().name()))
                .isPresent();
    }
}

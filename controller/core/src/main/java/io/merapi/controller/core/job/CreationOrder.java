package io.merapi.controller.core.job;

import io.merapi.api.Wire;
import io.merapi.api.scheduling.TaskShapes.TaskShape;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How many pods each task may ask for now. Creations are sent side by side, so under a ResourceQuota extra pods could take what the
 * minimum needs. Pods are therefore created in three steps, each once the one before it is complete: the gang's minimum, the rest of the
 * tasks' own minimums, and the extra pods. A job whose pods are all needed has only one step.
 */
final class CreationOrder {
    private CreationOrder() {}

    /** The numbers include the creations that are under way. A task that is left out gets none. */
    static Map<TaskCensus, Integer> allowances(JobView view, List<TaskCensus> tasks, int minMember) {
        Map<TaskCensus, Integer> absent = new HashMap<>();
        Map<TaskCensus, Integer> ofOwnMinimum = new HashMap<>();
        int lacking = minMember;
        for (TaskCensus task : tasks) {
            int missing = (int) task.missing().count();
            int had = task.task().replicas() - missing;
            absent.put(task, missing);
            if (had < task.task().minimum()) {
                ofOwnMinimum.put(task, task.task().minimum() - had);
            }
            // Pods that finished and were deleted have been taken off minMember.
            lacking -= had - task.finishedAndGone().cardinality();
        }
        if (lacking <= 0) {
            return ofOwnMinimum.isEmpty() ? absent : ofOwnMinimum;
        }
        Map<TaskCensus, Integer> allowed =
                new HashMap<>(view.blueprint().enforcesTaskMinimums() ? ofOwnMinimum : Map.of());
        lacking -= allowed.values().stream().mapToInt(pods -> pods).sum();
        List<TaskCensus> ordered = tasks.stream().sorted(preference(view)).toList();
        for (Map<TaskCensus, Integer> most : List.of(ofOwnMinimum, absent)) {
            for (TaskCensus task : ordered) {
                int more =
                        Math.clamp(most.getOrDefault(task, 0) - allowed.getOrDefault(task, 0), 0, Math.max(0, lacking));
                allowed.merge(task, more, Integer::sum);
                lacking -= isRefused(view, task) ? 0 : more;
            }
        }
        return allowed;
    }

    /** The order in which tasks make up the part of the minimum that may have any role. The scheduler expects the same. */
    private static Comparator<TaskCensus> preference(JobView view) {
        return Comparator.comparingLong(task -> {
            TaskShape shape = task.task().shape();
            String priorityClass = shape == null ? "" : Wire.text(shape.priorityClassName(), "");
            return -(long) view.surroundings().priorities().getOrDefault(priorityClass, 0);
        });
    }

    /** Such a task keeps trying, and others stand in for it meanwhile. */
    private static boolean isRefused(JobView view, TaskCensus task) {
        return view.attempts()
                .trouble(JobAction.taskSubject(task.task().name()))
                .isPresent();
    }
}

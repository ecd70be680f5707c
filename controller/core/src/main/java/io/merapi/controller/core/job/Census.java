package io.merapi.controller.core.job;

import io.merapi.controller.core.PodPhase;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A job's pods, sorted out in one pass. */
final class Census {
    private final Map<String, TaskCensus> tasks = new LinkedHashMap<>();
    private final List<PodFact> live = new ArrayList<>();
    private final List<PodFact> unwanted = new ArrayList<>();
    private int terminating;

    Census(JobView view) {
        // Scaling down forgets the indexes that it removes, but no edit changes the results of a job that is over.
        boolean scalable = view.blueprint().runnable() && !view.phase().isFinal();
        for (Blueprint.TaskPlan task : view.blueprint().tasks()) {
            int limit = scalable ? task.replicas() : Blueprint.MAX_PODS;
            tasks.put(task.name(), new TaskCensus(task, view.status().controlledResources(), limit));
        }
        for (PodFact pod : view.departed()) {
            TaskCensus task = taskOf(pod);
            if (task != null) {
                task.noteEnd(pod);
            }
        }
        String uid = view.ref().uid();
        for (PodFact pod : view.pods().values()) {
            if (pod.jobUid().equals(uid)) {
                add(pod, scalable);
            }
        }
    }

    private void add(PodFact pod, boolean scalable) {
        TaskCensus task = taskOf(pod);
        if (task != null ? task.notePresent(pod) : scalable || !pod.ended()) {
            terminating++;
        }
        if (!pod.terminating()) {
            if (!pod.phase().finished()) {
                live.add(pod);
            }
            if (task == null || pod.outOfSync()) {
                unwanted.add(pod);
            }
        }
    }

    private @Nullable TaskCensus taskOf(PodFact pod) {
        TaskCensus task = tasks.get(pod.task());
        return task != null && pod.index() < task.task().replicas() ? task : null;
    }

    Collection<TaskCensus> tasks() {
        return tasks.values();
    }

    boolean hasSlot(String task, int index) {
        TaskCensus census = tasks.get(task);
        return census != null && index < census.task().replicas();
    }

    /** The pods that have neither finished nor begun to terminate. */
    List<PodFact> live() {
        return live;
    }

    /** The pods that were scaled away or annotated for replacement, and have not begun to terminate. */
    List<PodFact> unwanted() {
        return unwanted;
    }

    int count(PodPhase phase) {
        return tasks.values().stream().mapToInt(task -> task.count(phase)).sum();
    }

    int terminating() {
        return terminating;
    }

    int finished() {
        return count(PodPhase.SUCCEEDED) + count(PodPhase.FAILED);
    }

    int started() {
        return count(PodPhase.RUNNING) + finished();
    }

    boolean drained() {
        return live.isEmpty() && terminating == 0;
    }
}

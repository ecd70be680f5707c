package io.merapi.controller.core.job;

import io.merapi.api.batch.JobPhase;
import io.merapi.api.placement.TerminatingPod;
import io.merapi.controller.core.PodPhase;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** A job's pods, sorted out in one pass. */
final class Census {
    private final Map<String, TaskCensus> tasks = new LinkedHashMap<>();
    private final List<PodFact> live = new ArrayList<>();
    private final List<PodFact> condemned = new ArrayList<>();
    private final Function<String, NodeState> nodes;
    private final Instant now;
    private final boolean hasPolicies;
    private int strays;

    Census(JobView view, Instant now) {
        this.nodes = view.surroundings().nodes();
        this.now = now;
        this.hasPolicies =
                view.blueprint().tasks().stream().anyMatch(task -> !task.rules().isEmpty());
        // Scaling down forgets the indexes that it removes, but no edit changes the results of a job that is over.
        boolean scalable = view.blueprint().runnable() && !view.phase().isFinal();
        for (Blueprint.TaskPlan task : view.blueprint().tasks()) {
            int limit = scalable ? task.replicas() : Blueprint.MAX_PODS;
            tasks.put(
                    task.name(),
                    new TaskCensus(
                            task,
                            view.status().controlledResources(),
                            limit,
                            view.phase().isFinal()));
        }
        for (PodFact pod : view.departed()) {
            task(pod.task()).ifPresent(task -> task.noteDeparted(pod, isOnDeadNode(pod)));
        }
        for (JobAction action : view.attempts().underWay()) {
            if (action instanceof JobAction.CreatePod(PodMould mould, int index)) {
                task(mould.task().name()).ifPresent(task -> task.noteExpected(index));
            }
        }
        String uid = view.ref().uid();
        int version = Lifecycle.active(view.phase()) && !runsUnrecorded(view)
                ? view.status().version()
                : 0;
        for (PodFact pod : view.pods().values()) {
            if (pod.jobUid().equals(uid)) {
                add(
                        pod,
                        scalable,
                        version,
                        pod.isPassedOver(view.gpuChoice(), view.surroundings().gpuKinds()));
            }
        }
        tasks.values().forEach(TaskCensus::noteUnseenDeletions);
    }

    /** A job that is taken over as it runs. Volcano raises the version even for a restart that it then drops, and keeps the pods. */
    private static boolean runsUnrecorded(JobView view) {
        return view.phase() != JobPhase.RESTARTING
                && view.status().running() > 0
                && !TaskCensus.hasPods(view.status().controlledResources());
    }

    private void add(PodFact pod, boolean scalable, int version, boolean passedOver) {
        TaskCensus task = tasks.get(pod.task());
        boolean doomed;
        if (task != null
                && (task.condemns(pod.index())
                        || pod.index()
                                < (scalable ? Blueprint.MAX_PODS : task.task().replicas()))) {
            task.notePresent(
                    pod,
                    !pod.phase().finished() && pod.predates(version),
                    passedOver,
                    pod.isLost(nodes, now),
                    isOnDeadNode(pod));
            if (hasPolicies && !pod.runsOn().isEmpty() && nodes.apply(pod.runsOn()) == NodeState.UNREACHABLE) {
                task.noteUnreachable(pod.index());
            }
            doomed = task.condemns(pod.index()) || task.isDefunct(pod.index());
        } else {
            strays += scalable || !pod.ended() ? 1 : 0;
            doomed = scalable;
        }
        if (!pod.terminating() && doomed) {
            condemned.add(pod);
        } else if (!pod.terminating() && !pod.phase().finished()) {
            live.add(pod);
        }
    }

    /** For a pod that is being deleted. It need not be lost yet: an administrator may remove it before its grace period is over. */
    private boolean isOnDeadNode(PodFact pod) {
        TerminatingPod termination = pod.termination();
        return termination != null
                && (nodes.apply(termination.node()) == NodeState.UNREACHABLE || pod.isLost(nodes, now));
    }

    Collection<TaskCensus> tasks() {
        return tasks.values();
    }

    Optional<TaskCensus> task(String name) {
        return Optional.ofNullable(tasks.get(name));
    }

    /** The pods to delete in any phase. None has begun to terminate. */
    List<PodFact> condemned() {
        return condemned;
    }

    /** The other pods that have neither finished nor begun to terminate. */
    List<PodFact> live() {
        return live;
    }

    int count(PodPhase phase) {
        return tasks.values().stream().mapToInt(task -> task.count(phase)).sum();
    }

    int terminating() {
        return strays
                + tasks.values().stream().mapToInt(TaskCensus::terminating).sum();
    }

    int finished() {
        return count(PodPhase.SUCCEEDED) + count(PodPhase.FAILED);
    }

    int started() {
        return count(PodPhase.RUNNING) + finished();
    }

    boolean drained() {
        return live.isEmpty() && terminating() == 0;
    }
}

package io.merapi.controller.core.job.state;

import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobProgress;
import io.merapi.api.nodefailure.TerminatingPod;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.core.job.pod.PodManifestFactory;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** A job's pods, grouped by task and classified in one pass. It is built anew for each plan. */
public final class JobPods {
    private final Map<String, TaskPods> tasks = new LinkedHashMap<>();
    private final List<JobPodFacts> live = new ArrayList<>();
    private final List<JobPodFacts> toDelete = new ArrayList<>();
    private final Function<String, NodeReachability> nodes;
    private final Instant now;
    private final String revision;
    private final boolean hasPolicies;
    private int unknownPods;

    public JobPods(JobSnapshot snapshot, Instant now) {
        this.nodes = snapshot.cluster().nodes();
        this.now = now;
        this.revision = snapshot.resolved().revision();
        this.hasPolicies = snapshot.resolved().tasks().stream()
                .anyMatch(task -> !task.rules().isEmpty());
        // Scaling down discards the results of the removed indexes, but no edit changes the results of a finished job.
        boolean scalable = snapshot.resolved().isRunnable() && !snapshot.phase().isFinal();
        for (ResolvedJobSpec.ResolvedTask task : snapshot.resolved().tasks()) {
            int limit = scalable ? task.replicas() : ResolvedJobSpec.MAX_PODS;
            tasks.put(
                    task.name(),
                    new TaskPods(
                            task,
                            snapshot.status().controlledResources(),
                            limit,
                            snapshot.phase().isFinal()));
        }
        for (JobPodFacts pod : snapshot.deletedPods()) {
            if (!pod.predatesEdit(revision) || JobProgress.hasStarted(snapshot.status())) {
                task(pod.task()).ifPresent(task -> task.addDeleted(pod, isOnDeadNode(pod)));
            }
        }
        for (JobAction action : snapshot.expectations().pending()) {
            if (action instanceof JobAction.CreatePod(PodManifestFactory factory, int index)) {
                task(factory.task().name()).ifPresent(task -> task.addExpected(index));
            }
        }
        String uid = snapshot.ref().uid();
        int version = JobPhases.isActive(snapshot.phase()) && !isAdoptedWhileRunning(snapshot)
                ? snapshot.status().version()
                : 0;
        for (JobPodFacts pod : snapshot.pods().values()) {
            if (pod.jobUid().equals(uid)) {
                add(
                        pod,
                        scalable,
                        version,
                        pod.hasOutdatedGpuKind(
                                snapshot.gpuChoice(), snapshot.cluster().gpuKinds()));
            }
        }
        tasks.values().forEach(TaskPods::assumeUnseenDeletionsWereDisruptions);
    }

    /**
     * Whether Volcano's controller started this running job. Its pods' job versions are then ignored, because Volcano
     * raises the version even for a restart that it then abandons, and keeps the pods.
     */
    private static boolean isAdoptedWhileRunning(JobSnapshot snapshot) {
        return snapshot.phase() != JobPhase.RESTARTING
                && snapshot.status().running() > 0
                && !TaskPods.recordsAnyPod(snapshot.status().controlledResources());
    }

    private void add(JobPodFacts pod, boolean scalable, int version, boolean outdatedGpuKind) {
        TaskPods task = tasks.get(pod.task());
        boolean mustGo;
        if (task != null
                && (task.isMarkedForRemoval(pod.index())
                        || pod.index()
                                < (scalable
                                        ? ResolvedJobSpec.MAX_PODS
                                        : task.task().replicas()))) {
            task.addExisting(
                    pod,
                    !pod.phase().finished() && pod.predates(version),
                    outdatedGpuKind || (!pod.bound() && pod.predatesEdit(revision)),
                    pod.isLost(nodes, now),
                    isOnDeadNode(pod));
            if (hasPolicies
                    && !pod.runningOnNode().isEmpty()
                    && nodes.apply(pod.runningOnNode()) == NodeReachability.UNREACHABLE) {
                task.markUnreachable(pod.index());
            }
            mustGo = task.isMarkedForRemoval(pod.index()) || task.isEffectivelyGone(pod.index());
        } else {
            unknownPods += scalable || !pod.hasResult() ? 1 : 0;
            mustGo = scalable;
        }
        if (!pod.terminating() && mustGo) {
            toDelete.add(pod);
        } else if (!pod.terminating() && !pod.phase().finished()) {
            live.add(pod);
        }
    }

    /**
     * Whether the pod is being deleted from a dead node. It need not be lost yet, as an administrator may force-delete
     * it before its grace period ends.
     */
    private boolean isOnDeadNode(JobPodFacts pod) {
        TerminatingPod termination = pod.termination();
        return termination != null
                && (nodes.apply(termination.node()) == NodeReachability.UNREACHABLE || pod.isLost(nodes, now));
    }

    public Collection<TaskPods> tasks() {
        return tasks.values();
    }

    public Optional<TaskPods> task(String name) {
        return Optional.ofNullable(tasks.get(name));
    }

    /** The pods to delete whatever the job's phase, such as those marked for removal. None is terminating yet. */
    public List<JobPodFacts> toDelete() {
        return toDelete;
    }

    /** The other pods that have neither finished nor begun to terminate. */
    public List<JobPodFacts> live() {
        return live;
    }

    public int count(PodPhase phase) {
        return tasks.values().stream().mapToInt(task -> task.count(phase)).sum();
    }

    public int terminating() {
        return unknownPods
                + tasks.values().stream().mapToInt(TaskPods::terminating).sum();
    }

    public int finished() {
        return count(PodPhase.SUCCEEDED) + count(PodPhase.FAILED);
    }

    public int started() {
        return count(PodPhase.RUNNING) + finished();
    }

    public boolean allStopped() {
        return live.isEmpty() && terminating() == 0;
    }
}

package io.merapi.controller.core.job.desired;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.MergePatch;
import io.merapi.api.Owners;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.scheduling.NetworkTopology;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.PodGroupStatus;
import io.merapi.api.scheduling.SubGroupPolicy;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.PodResourceTotals;
import io.merapi.controller.core.facts.SchedulingMetadata;
import io.merapi.controller.core.job.spec.ResolvedJobSpec.ResolvedTask;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.TaskDependencies;
import io.merapi.controller.core.job.state.TaskPods;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The PodGroup that a job needs. Pods that finished and were deleted are taken off its minimums: they never come back, and
 * the scheduler would otherwise wait for them before it placed a replacement for any other.
 */
public final class DesiredPodGroup {
    /** kubectl's copy of the whole Job says nothing of the group, and can use up its room for annotations. */
    private static final String LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

    private record TaskMinimum(ResolvedTask task, int replicas, int minimum, List<SubGroupPolicy> subGroups) {}

    private final JobSnapshot snapshot;
    private final GangMinimum allTasks;
    private final GangMinimum startableTasks;

    /** The roles of some of the tasks, and how many of their pods must be placed together. */
    private record GangMinimum(List<TaskMinimum> taskMinimums, int minMember) {
        int sumOfTaskMinimums() {
            return taskMinimums.stream().mapToInt(TaskMinimum::minimum).sum();
        }
    }

    /** The gang is the tasks that may have pods, while the resources that admit it are those of the whole job. */
    public DesiredPodGroup(JobSnapshot snapshot, JobPods jobPods, TaskDependencies taskDependencies) {
        this.snapshot = snapshot;
        var taskMinimums = new ArrayList<TaskMinimum>();
        var free = new ArrayList<TaskMinimum>();
        int gone = 0;
        for (TaskPods counted : jobPods.tasks()) {
            ResolvedTask task = counted.task();
            BitSet goneIndexes = counted.finishedAndDeleted();
            int taskGone = goneIndexes.cardinality();
            taskMinimums.add(new TaskMinimum(
                    task,
                    task.replicas() - taskGone,
                    Math.max(0, task.minAvailable() - taskGone),
                    SubGroupPolicies.of(task, goneIndexes)));
            if (!taskDependencies.isWaiting(counted)) {
                free.add(taskMinimums.getLast());
            }
            gone += taskGone;
        }
        int minimum = snapshot.resolved().minAvailable();
        boolean enforced = snapshot.resolved().enforcesTaskMinimums();
        int floor =
                enforced ? taskMinimums.stream().mapToInt(TaskMinimum::minimum).sum() : 0;
        this.allTasks = new GangMinimum(taskMinimums, Math.max(Math.max(minimum - gone, floor), Math.min(1, minimum)));
        if (free.size() == taskMinimums.size()) {
            this.startableTasks = allTasks;
        } else {
            int later = enforced
                    ? floor - free.stream().mapToInt(TaskMinimum::minimum).sum()
                    : 0;
            int pods = free.stream().mapToInt(TaskMinimum::replicas).sum();
            this.startableTasks =
                    new GangMinimum(free, Math.max(Math.min(allTasks.minMember() - later, pods), Math.min(1, minimum)));
        }
    }

    public int minMember() {
        return startableTasks.minMember();
    }

    /** The values of {@link PodGroupStateFacts#SYNCED_ANNOTATIONS} that the group should have. */
    private Map<String, String> syncedAnnotations() {
        var values = new TreeMap<>(SchedulingMetadata.pick(
                WireValues.mapOrEmpty(snapshot.job().getMetadata().getAnnotations()),
                PodGroupStateFacts.SYNCED_ANNOTATIONS));
        values.compute(
                Keys.TASK_SHAPES,
                (_, _) -> snapshot.resolved()
                        .taskShapesOf(startableTasks.taskMinimums().stream()
                                .map(TaskMinimum::task)
                                .toList()));
        String estimate = WireValues.textOr(snapshot.resolved().spec().runningEstimate(), "");
        if (!estimate.isEmpty()) {
            values.put(Keys.RUNNING_ESTIMATE, estimate);
        }
        return values;
    }

    public PodGroup manifest() {
        ObjectMeta job = snapshot.job().getMetadata();
        var annotations = new TreeMap<>(WireValues.mapOrEmpty(job.getAnnotations()));
        annotations.remove(LAST_APPLIED);
        PodGroupStateFacts.SCHEDULER_ANNOTATIONS.forEach(annotations::remove);
        PodGroupStateFacts.SYNCED_ANNOTATIONS.forEach(annotations::remove);
        annotations.putAll(syncedAnnotations());
        if (snapshot.isForwarded()) {
            annotations.put(Keys.JOB_FORWARDING, "true");
        }
        var group = new PodGroup();
        group.getMetadata().setName(job.getName() + "-" + job.getUid());
        group.getMetadata().setNamespace(job.getNamespace());
        group.getMetadata().setLabels(job.getLabels());
        group.getMetadata().setAnnotations(annotations);
        group.getMetadata().setOwnerReferences(List.of(Owners.controlledBy(snapshot.job())));
        JobSpec spec = snapshot.resolved().spec();
        group.setSpec(spec(spec.queueOrDefault(), spec.networkTopology(), Map.of()));
        group.setStatus(new PodGroupStatus(PodGroupPhase.PENDING.wire(), 0, 0, 0, List.of(), Map.of()));
        return group;
    }

    /** What brings an existing group up to date. Its queue and topology stay as they were created. */
    public Optional<ObjectNode> patchFor(PodGroupStateFacts group) {
        PodGroupSpec stored = group.spec();
        PodGroupSpec wanted = spec(stored.queue(), stored.networkTopology(), stored.otherFields());
        Map<String, String> followed = syncedAnnotations();
        if (wanted.equals(stored) && followed.equals(group.syncedAnnotations())) {
            return Optional.empty();
        }
        ObjectNode patch = Json.object();
        patch.putObject("metadata")
                .put("uid", group.ref().uid())
                .set("annotations", MergePatch.between(group.syncedAnnotations(), followed));
        patch.set("spec", MergePatch.between(stored, wanted));
        return Optional.of(patch);
    }

    private PodGroupSpec spec(
            @Nullable String queue, @Nullable NetworkTopology topology, Map<String, JsonNode> otherFields) {
        var minTaskMember = new LinkedHashMap<String, Integer>();
        startableTasks
                .taskMinimums()
                .forEach(taskMinimum -> minTaskMember.put(taskMinimum.task().name(), taskMinimum.minimum()));
        return new PodGroupSpec(
                startableTasks.minMember(),
                minTaskMember,
                minimumResources().asMinResources(),
                queue,
                snapshot.resolved().spec().priorityClassName(),
                topology,
                startableTasks.taskMinimums().stream()
                        .flatMap(taskMinimum -> taskMinimum.subGroups().stream())
                        .toList(),
                otherFields);
    }

    /** Exactly minMember pods: each task's minimum when there is room for those, then others by priority. */
    private PodResourceTotals minimumResources() {
        boolean minimumsFirst = allTasks.minMember() >= allTasks.sumOfTaskMinimums();
        int spare = allTasks.minMember() - (minimumsFirst ? allTasks.sumOfTaskMinimums() : 0);
        Map<String, Integer> priorities = snapshot.cluster().priorities();
        Comparator<TaskMinimum> byPriority = Comparator.comparing(
                taskMinimum -> priorities.getOrDefault(taskMinimum.task().priorityClass(), 0));
        var podResourceTotals = PodResourceTotals.NONE;
        for (TaskMinimum taskMinimum :
                allTasks.taskMinimums().stream().sorted(byPriority.reversed()).toList()) {
            int own = minimumsFirst ? taskMinimum.minimum() : 0;
            int extra = Math.min(spare, taskMinimum.replicas() - own);
            spare -= extra;
            podResourceTotals = podResourceTotals.plus(taskMinimum.task().podResources(), (long) own + extra);
        }
        return podResourceTotals;
    }
}

package io.merapi.controller.core.job.desired;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.MergePatch;
import io.merapi.api.Owners;
import io.merapi.api.WireValues;
import io.merapi.api.batch.FrameworkGpuDefaults;
import io.merapi.api.batch.JobProgress;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.scheduling.NetworkTopology;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.PodGroupStatus;
import io.merapi.api.scheduling.SubGroupPolicy;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.PodResourceTotals;
import io.merapi.controller.core.facts.PropagatedMetadata;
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
 * The PodGroup that a job should have. Pods that finished and were then deleted are subtracted from its minimums. They
 * never come back, and the scheduler would otherwise wait for them before it placed the replacement of any other pod.
 */
public final class DesiredPodGroup {
    /**
     * Not copied to the PodGroup: it holds the whole Job, and could exceed the size limit of the PodGroup's
     * annotations.
     */
    private static final String LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

    /** One task's replicas and minAvailable, less its pods that finished and were deleted. */
    private record TaskMinimum(ResolvedTask task, int replicas, int minAvailable, List<SubGroupPolicy> subGroups) {}

    private final JobSnapshot snapshot;
    private final GangMinimum allTasks;
    private final GangMinimum startableTasks;

    /** Some of the job's tasks, and how many of their pods must be placed together. */
    private record GangMinimum(List<TaskMinimum> taskMinimums, int minMember) {
        int sumOfTaskMinimums() {
            return taskMinimums.stream().mapToInt(TaskMinimum::minAvailable).sum();
        }
    }

    /**
     * minMember covers only the tasks whose dependencies are met. minResources, by which the queue enqueues the group,
     * covers the whole job.
     */
    public DesiredPodGroup(JobSnapshot snapshot, JobPods jobPods, TaskDependencies dependencies) {
        this.snapshot = snapshot;
        var taskMinimums = new ArrayList<TaskMinimum>();
        var startable = new ArrayList<TaskMinimum>();
        int deleted = 0;
        for (TaskPods taskPods : jobPods.tasks()) {
            ResolvedTask task = taskPods.task();
            BitSet deletedIndexes = taskPods.finishedAndDeleted();
            int deletedOfTask = deletedIndexes.cardinality();
            taskMinimums.add(new TaskMinimum(
                    task,
                    task.replicas() - deletedOfTask,
                    Math.max(0, task.minAvailable() - deletedOfTask),
                    SubGroupPolicies.of(task, deletedIndexes)));
            if (!dependencies.isWaiting(taskPods)) {
                startable.add(taskMinimums.getLast());
            }
            deleted += deletedOfTask;
        }
        int minimum = snapshot.resolved().minAvailable();
        boolean enforced = snapshot.resolved().enforcesTaskMinimums();
        int floor = enforced
                ? taskMinimums.stream().mapToInt(TaskMinimum::minAvailable).sum()
                : 0;
        this.allTasks =
                new GangMinimum(taskMinimums, Math.max(Math.max(minimum - deleted, floor), Math.min(1, minimum)));
        if (startable.size() == taskMinimums.size()) {
            this.startableTasks = allTasks;
        } else {
            int ofWaitingTasks = enforced
                    ? floor
                            - startable.stream()
                                    .mapToInt(TaskMinimum::minAvailable)
                                    .sum()
                    : 0;
            int pods = startable.stream().mapToInt(TaskMinimum::replicas).sum();
            this.startableTasks = new GangMinimum(
                    startable, Math.max(Math.min(allTasks.minMember() - ofWaitingTasks, pods), Math.min(1, minimum)));
        }
    }

    public int minMember() {
        return startableTasks.minMember();
    }

    /** The values of {@link PodGroupStateFacts#SYNCED_ANNOTATIONS} that the group should have. */
    private Map<String, String> syncedAnnotations() {
        var values = new TreeMap<>(PropagatedMetadata.pick(
                WireValues.mapOrEmpty(snapshot.job().getMetadata().getAnnotations()),
                PodGroupStateFacts.SYNCED_ANNOTATIONS));
        boolean oneVendor = snapshot.resolved().tasks().stream().anyMatch(task -> task.gpu() != null)
                && FrameworkGpuDefaults.keepsToOneVendor(snapshot.resolved().spec(), values::get);
        if (oneVendor) {
            values.put(Keys.MIX_GPU_VENDORS, "false");
        }
        if (snapshot.resolved().tasks().stream().anyMatch(DesiredPodGroup::mayUseGpus)) {
            values.compute(
                    Keys.SHARE_GPU_CARDS,
                    (_, own) ->
                            FrameworkGpuDefaults.cardSharing(snapshot.resolved().spec(), own));
        }
        values.compute(
                Keys.TASK_SHAPES,
                (_, _) -> snapshot.resolved()
                        .taskShapesOf(
                                startableTasks.taskMinimums().stream()
                                        .map(TaskMinimum::task)
                                        .toList(),
                                oneVendor));
        values.put(Keys.SPEC_REVISION, snapshot.resolved().revision());
        String estimate = WireValues.textOr(snapshot.resolved().spec().runningEstimate(), "");
        if (!estimate.isEmpty()) {
            values.put(Keys.RUNNING_ESTIMATE, estimate);
        }
        return values;
    }

    /** A GpuKind can make a GPU of any extended resource. */
    private static boolean mayUseGpus(ResolvedTask task) {
        return task.gpu() != null
                || task.podResources().requests().keySet().stream().anyMatch(resource -> resource.contains("/"));
    }

    public PodGroup manifest() {
        ObjectMeta job = snapshot.job().getMetadata();
        var annotations = new TreeMap<>(WireValues.mapOrEmpty(job.getAnnotations()));
        annotations.remove(LAST_APPLIED);
        PodGroupStateFacts.SCHEDULER_ANNOTATIONS.forEach(annotations::remove);
        PodGroupStateFacts.SYNCED_ANNOTATIONS.forEach(annotations::remove);
        annotations.putAll(syncedAnnotations());
        // The job has had a PodGroup before, as when it was suspended. Its running time goes on from there.
        Optional.ofNullable(snapshot.status().controlledResources().get(Keys.RUN_TIME))
                .ifPresent(record -> annotations.put(Keys.RUN_TIME, record));
        annotations.compute(
                Keys.QUEUED_AT,
                (_, _) -> snapshot.status().controlledResources().get(Keys.QUEUED_AT));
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

    /**
     * The patch that brings an existing PodGroup up to date, if it needs one. Its queue and network topology never
     * change: if the job's are edited, the group is replaced.
     */
    public Optional<ObjectNode> patchFor(PodGroupStateFacts group) {
        PodGroupSpec stored = group.spec();
        PodGroupSpec desired = spec(stored.queue(), stored.networkTopology(), stored.otherFields());
        Map<String, String> synced = syncedAnnotations();
        // A job that has started cannot be edited, so a group that lacks the revision is not worth a write.
        if (!group.syncedAnnotations().containsKey(Keys.SPEC_REVISION) && JobProgress.hasStarted(snapshot.status())) {
            synced.remove(Keys.SPEC_REVISION);
        }
        if (desired.equals(stored) && synced.equals(group.syncedAnnotations())) {
            return Optional.empty();
        }
        ObjectNode patch = Json.object();
        patch.putObject("metadata")
                .put("uid", group.ref().uid())
                .set("annotations", MergePatch.between(group.syncedAnnotations(), synced));
        patch.set("spec", MergePatch.between(stored, desired));
        return Optional.of(patch);
    }

    private PodGroupSpec spec(
            @Nullable String queue, @Nullable NetworkTopology topology, Map<String, JsonNode> otherFields) {
        var minTaskMember = new LinkedHashMap<String, Integer>();
        startableTasks
                .taskMinimums()
                .forEach(taskMinimum -> minTaskMember.put(taskMinimum.task().name(), taskMinimum.minAvailable()));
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

    /**
     * The resources of exactly minMember pods: each task's minAvailable if minMember covers them all, and then other
     * pods by priority.
     */
    private PodResourceTotals minimumResources() {
        boolean minimumsFirst = allTasks.minMember() >= allTasks.sumOfTaskMinimums();
        int spare = allTasks.minMember() - (minimumsFirst ? allTasks.sumOfTaskMinimums() : 0);
        Map<String, Integer> priorities = snapshot.cluster().priorities();
        Comparator<TaskMinimum> byPriority = Comparator.comparing(
                taskMinimum -> priorities.getOrDefault(taskMinimum.task().priorityClass(), 0));
        var resources = PodResourceTotals.NONE;
        for (TaskMinimum taskMinimum :
                allTasks.taskMinimums().stream().sorted(byPriority.reversed()).toList()) {
            int own = minimumsFirst ? taskMinimum.minAvailable() : 0;
            int extra = Math.min(spare, taskMinimum.replicas() - own);
            spare -= extra;
            resources = resources.plus(taskMinimum.task().podResources(), (long) own + extra);
        }
        return resources;
    }
}

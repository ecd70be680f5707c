package io.merapi.controller.core.job.spec;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.LifecyclePolicy;
import io.merapi.api.batch.SchedulingFields;
import io.merapi.api.batch.Task;
import io.merapi.api.gpu.GpuPodTemplate;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.api.scheduling.TaskShapes.PodRequirements;
import io.merapi.api.scheduling.TaskShapes.TaskShape;
import io.merapi.controller.core.facts.PodResourceTotals;
import io.merapi.controller.core.job.plugins.EnabledPlugins;
import io.merapi.controller.core.job.plugins.JobVolumesPlugin;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job's spec with defaults applied, policies parsed and pod resources summed. It is computed once for each generation
 * of the job.
 *
 * @param taskShapes the PodGroup's task-shapes annotation for all tasks, or null if that would be too long
 * @param revision the value of {@link Keys#SPEC_REVISION} for new pods and groups
 * @param rules the job-level policies
 * @param claims the names of all PersistentVolumeClaims that the job's pods mount
 * @param errors why the job cannot run; empty unless the job bypassed the webhook
 */
public record ResolvedJobSpec(
        JobSpec spec,
        List<ResolvedTask> tasks,
        int replicas,
        int minAvailable,
        @Nullable String taskShapes,
        String revision,
        List<PolicyRule> rules,
        EnabledPlugins plugins,
        Set<String> claims,
        List<String> errors) {
    public static final int MAX_PODS = 100_000;

    private static final JobSpec NO_SPEC = Json.MAPPER.convertValue(Json.object(), JobSpec.class);

    private static final int DEFAULT_MAX_RETRY = 3;

    /**
     * One task with defaults applied, policies parsed and pod resources summed.
     *
     * @param priorityClass that of the pod template, or empty
     * @param podResources those of one pod
     * @param gpu null unless the scheduler is to choose a GPU kind for its pods
     * @param shape null if the template cannot be read
     * @param rules the task's policies, followed by the job's
     * @param claims the PersistentVolumeClaims that the template mounts
     */
    public record ResolvedTask(
            String name,
            Task spec,
            int replicas,
            int minAvailable,
            String priorityClass,
            PodResourceTotals podResources,
            @Nullable GpuPodTemplate gpu,
            @Nullable TaskShape shape,
            List<PolicyRule> rules,
            List<String> claims) {
        public List<String> dependencies() {
            return spec.dependsOn() == null ? List.of() : spec.dependsOn().name();
        }

        /** The number of container restarts at which the event TaskFailed is raised. */
        public int restartLimit() {
            return retryLimit(spec.maxRetry());
        }
    }

    public static ResolvedJobSpec of(Job job) {
        JobSpec spec = requireNonNullElse(job.getSpec(), NO_SPEC);
        var errors = new ArrayList<String>();
        List<PolicyRule> rules = rules("spec", spec.policies(), List.of(), errors);
        var tasks = new LinkedHashMap<String, ResolvedTask>();
        for (int position = 0; position < spec.tasks().size(); position++) {
            ResolvedTask task = task(spec, position, rules, errors);
            if (tasks.putIfAbsent(task.name(), task) != null) {
                errors.add(path(position) + ".name: \"" + task.name() + "\" is the name of an earlier task");
            }
        }
        tasks.values()
                .forEach(task -> task.dependencies().stream()
                        .filter(other -> !tasks.containsKey(other))
                        .forEach(other -> errors.add(
                                "task \"" + task.name() + "\" depends on \"" + other + "\", which is not a task")));
        sizeError(spec).ifPresent(errors::add);
        String shapes = taskShapesAnnotation(tasks.values(), List.of());
        if (shapes == null && tasks.values().stream().anyMatch(task -> task.gpu() != null)) {
            errors.add(
                    "spec.tasks: a job that asks for " + Keys.ANY_GPU + " must describe its tasks to the scheduler in "
                            + TaskShapes.MAX_LENGTH + " characters, and these take more");
        }
        var ref = ObjectRef.of(job.getMetadata());
        return new ResolvedJobSpec(
                spec,
                List.copyOf(tasks.values()),
                bounded(spec.totalReplicas()),
                bounded(spec.minimum()),
                shapes,
                SchedulingFields.revision(spec),
                rules,
                errors.isEmpty() ? EnabledPlugins.of(ref, spec) : EnabledPlugins.NONE,
                Stream.concat(
                                IntStream.range(0, spec.volumes().size())
                                        .mapToObj(
                                                position -> JobVolumesPlugin.claimName(ref, spec.volumes(), position)),
                                tasks.values().stream().flatMap(task -> task.claims().stream()))
                        .collect(Collectors.toUnmodifiableSet()),
                List.copyOf(errors));
    }

    private static String path(int position) {
        return "spec.tasks[" + position + "]";
    }

    private static ResolvedTask task(JobSpec spec, int position, List<PolicyRule> jobRules, List<String> errors) {
        Task task = spec.tasks().get(position);
        String name = spec.taskName(position);
        var resources = PodResourceTotals.NONE;
        String priorityClass = "";
        GpuPodTemplate gpu = null;
        TaskShape shape = null;
        List<String> claims = List.of();
        try {
            gpu = GpuPodTemplate.of(task.template()).orElse(null);
            PodSpec pod = podSpec(gpu == null ? task.template() : gpu.withoutGpu());
            resources = PodResourceTotals.of(pod);
            priorityClass = WireValues.textOr(pod.getPriorityClassName(), "");
            shape = new TaskShape(
                    name,
                    task.replicas(),
                    priorityClass.isEmpty() ? spec.priorityClassName() : priorityClass,
                    annotatedPriority(task),
                    List.of(PodRequirements.of(
                            pod, requireNonNull(task.template()).path("metadata"))),
                    images(pod),
                    gpu == null ? null : gpu.request(),
                    gpu != null
                            ? null
                            : requireNonNull(task.template())
                                    .at("/metadata/labels")
                                    .path(Keys.GPU_KIND)
                                    .textValue());
            claims = requireNonNull(task.template())
                    .at("/spec/volumes")
                    .valueStream()
                    .flatMap(volume -> Stream.ofNullable(
                            volume.at("/persistentVolumeClaim/claimName").textValue()))
                    .toList();
        } catch (IllegalArgumentException e) {
            errors.add(path(position) + ".template: " + e.getMessage());
        }
        if (task.minimum() > task.replicas()) {
            errors.add(path(position) + ": a minimum of " + task.minimum() + " is more than its " + task.replicas()
                    + " replicas");
        }
        return new ResolvedTask(
                name,
                task,
                bounded(task.replicas()),
                bounded(task.minimum()),
                priorityClass,
                resources,
                gpu,
                shape,
                rules(path(position), task.policies(), jobRules, errors),
                claims);
    }

    private static List<String> images(PodSpec pod) {
        return Stream.of(pod.getContainers(), pod.getInitContainers())
                .filter(Objects::nonNull)
                .flatMap(List::stream)
                .filter(Objects::nonNull)
                .flatMap(container -> Stream.ofNullable(container.getImage()))
                .distinct()
                .toList();
    }

    private static List<PolicyRule> rules(
            String path, List<LifecyclePolicy> policies, List<PolicyRule> then, List<String> errors) {
        try {
            return Stream.concat(policies.stream().map(PolicyRule::of), then.stream())
                    .toList();
        } catch (IllegalArgumentException e) {
            errors.add(path + ".policies: " + e.getMessage());
            return then;
        }
    }

    private static @Nullable Integer annotatedPriority(Task task) {
        return Keys.taskPriority(requireNonNull(task.template())
                .at("/metadata/annotations")
                .path(Keys.TASK_PRIORITY)
                .textValue());
    }

    private static PodSpec podSpec(@Nullable ObjectNode template) {
        if (template == null || !template.path("spec").isObject()) {
            throw new IllegalArgumentException("it has no spec");
        }
        try {
            return Json.MAPPER.treeToValue(
                    NodeNameAsAffinity.asAffinity(template).get("spec"), PodSpec.class);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException("its spec is not that of a pod: " + e.getOriginalMessage(), e);
        }
    }

    private static Optional<String> sizeError(JobSpec spec) {
        long pods = spec.totalReplicas();
        if (spec.tasks().isEmpty()) {
            return Optional.of("spec.tasks: a job needs at least one task");
        }
        if (pods > MAX_PODS) {
            return Optional.of("spec.tasks: " + pods + " pods are more than the limit of " + MAX_PODS);
        }
        if (spec.minAvailable() != null && spec.minAvailable() > pods) {
            return Optional.of(
                    "spec.minAvailable: " + spec.minAvailable() + " is more than the job's " + pods + " pods");
        }
        return Optional.empty();
    }

    private static int bounded(long count) {
        return Math.clamp(count, 0, MAX_PODS);
    }

    /** maxRetry counts attempts, so 0 and 1 both mean one attempt and no restart. */
    private static int retryLimit(@Nullable Integer maxRetry) {
        return Math.max(1, requireNonNullElse(maxRetry, DEFAULT_MAX_RETRY));
    }

    /** How often the job may be started. */
    public int maxAttempts() {
        return retryLimit(spec.maxRetry());
    }

    /**
     * The PodGroup's task-shapes annotation for only these tasks, or null if it would be too long. The others are
     * listed as later tasks, if that is asked for and they fit.
     */
    public @Nullable String taskShapesOf(List<ResolvedTask> some, boolean withLater) {
        if (some.size() == tasks.size()) {
            return taskShapes;
        }
        Set<String> now = some.stream().map(ResolvedTask::name).collect(Collectors.toSet());
        List<TaskShape> later = tasks.stream()
                .filter(task -> withLater && task.replicas() > 0 && !now.contains(task.name()))
                .flatMap(task -> Stream.ofNullable(task.shape())
                        .map(shape -> shape.withReplicas(Math.max(1, task.minAvailable()))))
                .toList();
        String annotation = taskShapesAnnotation(some, later);
        return annotation != null ? annotation : taskShapesAnnotation(some, List.of());
    }

    private static @Nullable String taskShapesAnnotation(Collection<ResolvedTask> tasks, List<TaskShape> later) {
        return new TaskShapes(
                        tasks.stream()
                                .flatMap(task -> Stream.ofNullable(task.shape()))
                                .toList(),
                        later)
                .toAnnotation()
                .orElse(null);
    }

    public boolean isRunnable() {
        return errors.isEmpty();
    }

    /** Whether any task has dependsOn. */
    public boolean hasDependencies() {
        return tasks().stream().anyMatch(task -> !task.dependencies().isEmpty());
    }

    /**
     * How many pods must start for the job to be Running, and succeed for it to be Completed. With minAvailable 0 that
     * is one.
     */
    public int requiredPods() {
        return Math.min(replicas, Math.max(1, minAvailable));
    }

    /** The tasks' minAvailable values are enforced only if the job's minAvailable is at least their sum. */
    public boolean enforcesTaskMinimums() {
        return minAvailable
                >= tasks.stream().mapToLong(ResolvedTask::minAvailable).sum();
    }
}

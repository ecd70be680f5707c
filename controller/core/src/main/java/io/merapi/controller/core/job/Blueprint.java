package io.merapi.controller.core.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Wire;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.Policy;
import io.merapi.api.batch.Task;
import io.merapi.api.gpu.GpuTemplate;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.api.scheduling.TaskShapes.Alternative;
import io.merapi.api.scheduling.TaskShapes.TaskShape;
import io.merapi.controller.core.Usage;
import io.merapi.controller.core.plugins.Plugins;
import io.merapi.controller.core.plugins.Volumes;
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
 * A job's spec with the defaults applied and the templates measured, worked out once for each edit.
 *
 * @param shapes the value for the group's annotation once no task waits for another, unless too long
 * @param rules the job's own policies
 * @param claims all that the job's pods mount
 * @param faults why it cannot be run; only a job that the webhook never saw has any
 */
public record Blueprint(
        JobSpec spec,
        List<TaskPlan> tasks,
        int replicas,
        int minimum,
        @Nullable String shapes,
        List<Rule> rules,
        Plugins plugins,
        Set<String> claims,
        List<String> faults) {
    static final int MAX_PODS = 100_000;

    private static final JobSpec NO_SPEC = Json.MAPPER.convertValue(Json.object(), JobSpec.class);

    private static final int DEFAULT_MAX_RETRY = 3;

    /**
     * One task, likewise.
     *
     * @param priorityClass the template's own
     * @param usage that of one pod
     * @param gpu null unless the scheduler is to choose a kind of GPU for its pods
     * @param shape null if the template cannot be read
     * @param rules the task's policies, and then the job's
     * @param claims those that the template mounts
     */
    public record TaskPlan(
            String name,
            Task spec,
            int replicas,
            int minimum,
            String priorityClass,
            Usage usage,
            @Nullable GpuTemplate gpu,
            @Nullable TaskShape shape,
            List<Rule> rules,
            List<String> claims) {
        List<String> dependencies() {
            return spec.dependsOn() == null ? List.of() : spec.dependsOn().name();
        }

        /** The container restarts that raise TaskFailed. */
        int restartLimit() {
            return limit(spec.maxRetry());
        }
    }

    public static Blueprint of(Job job) {
        JobSpec spec = requireNonNullElse(job.getSpec(), NO_SPEC);
        var faults = new ArrayList<String>();
        List<Rule> rules = rules("spec", spec.policies(), List.of(), faults);
        var tasks = new LinkedHashMap<String, TaskPlan>();
        for (int position = 0; position < spec.tasks().size(); position++) {
            TaskPlan task = task(spec, position, rules, faults);
            if (tasks.putIfAbsent(task.name(), task) != null) {
                faults.add(path(position) + ".name: \"" + task.name() + "\" is the name of an earlier task");
            }
        }
        tasks.values()
                .forEach(task -> task.dependencies().stream()
                        .filter(other -> !tasks.containsKey(other))
                        .forEach(other -> faults.add(
                                "task \"" + task.name() + "\" depends on \"" + other + "\", which is not a task")));
        sizeFault(spec).ifPresent(faults::add);
        String shapes = annotation(tasks.values());
        if (shapes == null && tasks.values().stream().anyMatch(task -> task.gpu() != null)) {
            faults.add(
                    "spec.tasks: a job that asks for " + Keys.ANY_GPU + " must describe its tasks to the scheduler in "
                            + TaskShapes.MAX_LENGTH + " characters, and these take more");
        }
        var ref = ObjectRef.of(job.getMetadata());
        return new Blueprint(
                spec,
                List.copyOf(tasks.values()),
                bounded(spec.totalReplicas()),
                bounded(spec.minimum()),
                shapes,
                rules,
                faults.isEmpty() ? Plugins.of(ref, spec) : Plugins.NONE,
                Stream.concat(
                                IntStream.range(0, spec.volumes().size())
                                        .mapToObj(position -> Volumes.claimName(ref, spec.volumes(), position)),
                                tasks.values().stream().flatMap(task -> task.claims().stream()))
                        .collect(Collectors.toUnmodifiableSet()),
                List.copyOf(faults));
    }

    private static String path(int position) {
        return "spec.tasks[" + position + "]";
    }

    private static TaskPlan task(JobSpec spec, int position, List<Rule> jobRules, List<String> faults) {
        Task task = spec.tasks().get(position);
        String name = spec.taskName(position);
        var usage = Usage.NONE;
        String priorityClass = "";
        GpuTemplate gpu = null;
        TaskShape shape = null;
        List<String> claims = List.of();
        try {
            gpu = GpuTemplate.of(task.template()).orElse(null);
            PodSpec pod = podSpec(gpu == null ? task.template() : gpu.withoutGpu());
            usage = Usage.of(pod);
            priorityClass = Wire.text(pod.getPriorityClassName(), "");
            shape = new TaskShape(
                    name,
                    task.replicas(),
                    priorityClass.isEmpty() ? spec.priorityClassName() : priorityClass,
                    statedPriority(task),
                    List.of(Alternative.of(pod)),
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
            faults.add(path(position) + ".template: " + e.getMessage());
        }
        if (task.minimum() > task.replicas()) {
            faults.add(path(position) + ": a minimum of " + task.minimum() + " is more than its " + task.replicas()
                    + " replicas");
        }
        return new TaskPlan(
                name,
                task,
                bounded(task.replicas()),
                bounded(task.minimum()),
                priorityClass,
                usage,
                gpu,
                shape,
                rules(path(position), task.policies(), jobRules, faults),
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

    private static List<Rule> rules(String path, List<Policy> policies, List<Rule> then, List<String> faults) {
        try {
            return Stream.concat(policies.stream().map(Rule::of), then.stream()).toList();
        } catch (IllegalArgumentException e) {
            faults.add(path + ".policies: " + e.getMessage());
            return then;
        }
    }

    private static @Nullable Integer statedPriority(Task task) {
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
            return Json.MAPPER.treeToValue(NodePinning.asAffinity(template).get("spec"), PodSpec.class);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException("its spec is not that of a pod: " + e.getOriginalMessage(), e);
        }
    }

    private static Optional<String> sizeFault(JobSpec spec) {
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

    /** 0 allows no restart, and neither does 1. */
    private static int limit(@Nullable Integer maxRetry) {
        return Math.max(1, requireNonNullElse(maxRetry, DEFAULT_MAX_RETRY));
    }

    /** How often the job may be started. */
    int attempts() {
        return limit(spec.maxRetry());
    }

    /** The value for the group's annotation while only these tasks may have pods, unless too long. */
    @Nullable
    String shapesOf(List<TaskPlan> some) {
        return some.size() == tasks.size() ? shapes : annotation(some);
    }

    private static @Nullable String annotation(Collection<TaskPlan> tasks) {
        return new TaskShapes(tasks.stream()
                        .flatMap(task -> Stream.ofNullable(task.shape()))
                        .toList())
                .toAnnotation()
                .orElse(null);
    }

    boolean runnable() {
        return faults.isEmpty();
    }

    /** The pods that must start for the job to run, and succeed for it to complete. A job with no gang needs one. */
    int quorum() {
        return Math.min(replicas, Math.max(1, minimum));
    }

    /** The tasks' own minimums bind only when the job's leaves room for them all. */
    boolean enforcesTaskMinimums() {
        return minimum >= tasks.stream().mapToLong(TaskPlan::minimum).sum();
    }
}

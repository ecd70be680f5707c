package io.merapi.controller.core.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.Wire;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.Task;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.api.scheduling.TaskShapes.Alternative;
import io.merapi.api.scheduling.TaskShapes.TaskShape;
import io.merapi.controller.core.Usage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A job's spec with the defaults applied and the templates measured, worked out once for each edit.
 *
 * @param shapes the value for the group's annotation, unless too long
 * @param faults why it cannot be run; only a job that the webhook never saw has any
 */
public record Blueprint(
        JobSpec spec,
        List<TaskPlan> tasks,
        int replicas,
        int minimum,
        @Nullable String shapes,
        List<String> faults) {
    static final int MAX_PODS = 100_000;

    private static final JobSpec NO_SPEC = Json.MAPPER.convertValue(Json.object(), JobSpec.class);

    /** {@code usage} is that of one pod, and {@code priorityClass} the template's own. */
    public record TaskPlan(String name, Task spec, int replicas, int minimum, String priorityClass, Usage usage) {}

    public static Blueprint of(Job job) {
        JobSpec spec = requireNonNullElse(job.getSpec(), NO_SPEC);
        var faults = new ArrayList<String>();
        var tasks = new LinkedHashMap<String, TaskPlan>();
        var shapes = new ArrayList<TaskShape>();
        for (int position = 0; position < spec.tasks().size(); position++) {
            Task task = spec.tasks().get(position);
            String name = spec.taskName(position);
            String path = "spec.tasks[" + position + "]";
            var usage = Usage.NONE;
            String priorityClass = "";
            try {
                PodSpec pod = podSpec(task);
                usage = Usage.of(pod);
                priorityClass = Wire.text(pod.getPriorityClassName(), "");
                shapes.add(new TaskShape(
                        name,
                        task.replicas(),
                        priorityClass.isEmpty() ? spec.priorityClassName() : priorityClass,
                        statedPriority(task),
                        List.of(Alternative.of(pod))));
            } catch (IllegalArgumentException e) {
                faults.add(path + ".template: " + e.getMessage());
            }
            var plan =
                    new TaskPlan(name, task, bounded(task.replicas()), bounded(task.minimum()), priorityClass, usage);
            if (tasks.putIfAbsent(name, plan) != null) {
                faults.add(path + ".name: \"" + name + "\" is the name of an earlier task");
            }
            if (task.minimum() > task.replicas()) {
                faults.add(path + ": a minimum of " + task.minimum() + " is more than its " + task.replicas()
                        + " replicas");
            }
        }
        sizeFault(spec).ifPresent(faults::add);
        return new Blueprint(
                spec,
                List.copyOf(tasks.values()),
                bounded(spec.totalReplicas()),
                bounded(spec.minimum()),
                new TaskShapes(shapes).toAnnotation().orElse(null),
                List.copyOf(faults));
    }

    private static @Nullable Integer statedPriority(Task task) {
        return Keys.taskPriority(requireNonNull(task.template())
                .at("/metadata/annotations")
                .path(Keys.TASK_PRIORITY)
                .textValue());
    }

    private static PodSpec podSpec(Task task) {
        if (task.template() == null || !task.template().path("spec").isObject()) {
            throw new IllegalArgumentException("it has no spec");
        }
        try {
            return Json.MAPPER.treeToValue(task.template().get("spec"), PodSpec.class);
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

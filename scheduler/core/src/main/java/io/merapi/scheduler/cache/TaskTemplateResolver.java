package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Turns the task templates that the job controller writes on a PodGroup into the gang's {@link ExpectedPods} and {@link
 * GpuTasks}. A task that leaves its kind of GPU open gets a pod set for each kind that meets its request.
 */
record TaskTemplateResolver(ShapeInterner shapes, PriorityClassCache priorities, GpuKindCache gpuKinds) {
    void setExpectedPods(Gang gang, List<PodGroupFacts.TaskTemplate> tasks) {
        List<PodSetKey> podSetKeys = new ArrayList<>();
        Map<String, GpuTasks.Task> gpuTasks = new LinkedHashMap<>();
        for (PodGroupFacts.TaskTemplate task : tasks) {
            int priority = requireNonNullElse(task.priority(), priorities.valueOf(task.priorityClass()));
            PodNodeRequirements requirements = task.requirements();
            GpuRequest request = task.gpu();
            if (request == null) {
                podSetKeys.add(new PodSetKey(
                        task.role(), priority, shapes.of(gang.applyTo(requirements)), ResolvedPodConstraints.NONE));
                gang.setImages(task.role(), task.images());
            } else {
                List<ResolvedGpuKind> models = request.eligibleKinds(gpuKinds.models());
                models.forEach(model -> podSetKeys.add(new PodSetKey(
                        task.role(),
                        priority,
                        shapes.of(gang.applyTo(requirements.withGpus(request, model))),
                        ResolvedPodConstraints.NONE)));
                gpuTasks.put(
                        task.role(),
                        new GpuTasks.Task(
                                task.replicas(),
                                request,
                                models.stream().map(ResolvedGpuKind::name).toList()));
            }
        }
        if (!gpuTasks.isEmpty() || !gang.gpuTasks.byRole().isEmpty()) {
            gang.gpuTasks = new GpuTasks(gpuTasks, gang.gpuTasks.choice());
        }
        gang.expectedPods().setTasks(tasks.size(), podSetKeys);
        tasks.forEach(task -> gang.expectedPods()
                .setReplicas(
                        task.role(),
                        gpuTasks.containsKey(task.role())
                                ? gang.gpuTasks.sizes(task.role())
                                : Map.of(task.requirements().hardware().gpuKind(), task.replicas())));
    }
}

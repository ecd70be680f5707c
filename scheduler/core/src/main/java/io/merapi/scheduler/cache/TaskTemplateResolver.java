package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the task templates that the job controller writes on a PodGroup into the gang's {@link ExpectedPods} and {@link
 * GpuTasks}. A task that leaves its kind of GPU open gets a pod set for each kind that meets its request.
 */
record TaskTemplateResolver(ShapeInterner shapes, PriorityClassCache priorities, GpuKindCache gpuKinds) {
    void setExpectedPods(Gang gang, PodGroupFacts.@Nullable Spec spec) {
        List<PodGroupFacts.TaskTemplate> tasks = spec == null ? List.of() : spec.tasks();
        List<PodSetKey> podSetKeys = new ArrayList<>();
        Map<String, GpuTasks.Task> gpuTasks = new LinkedHashMap<>();
        for (PodGroupFacts.TaskTemplate task : tasks) {
            List<PodSetKey> options = podSetKeys(gang, task);
            podSetKeys.addAll(options);
            GpuRequest request = task.gpu();
            if (request == null) {
                gang.setImages(task.role(), task.images());
            } else {
                List<String> kinds = options.stream()
                        .map(option -> option.taskKey().gpuKind())
                        .toList();
                gpuTasks.put(task.role(), new GpuTasks.Task(task.replicas(), request, kinds));
            }
        }
        if (!gpuTasks.isEmpty() || !gang.gpuTasks.byRole().isEmpty()) {
            gang.gpuTasks = withVendorRule(gang, spec, gpuTasks);
        }
        gang.expectedPods().setTasks(tasks.size(), podSetKeys);
        tasks.forEach(task -> gang.expectedPods()
                .setReplicas(
                        task.role(),
                        gpuTasks.containsKey(task.role())
                                ? gang.gpuTasks.sizes(task.role())
                                : Map.of(task.requirements().hardware().gpuKind(), task.replicas())));
    }

    private GpuTasks withVendorRule(Gang gang, PodGroupFacts.@Nullable Spec spec, Map<String, GpuTasks.Task> byRole) {
        GpuChoiceAnnotation choice = gang.gpuTasks.choice();
        if (spec == null || spec.mixesGpuVendors() || byRole.isEmpty()) {
            return new GpuTasks(byRole, choice, null);
        }
        // After a restart of the job, its first tasks may get another vendor than the later ones had before.
        var kept = new TreeMap<>(choice.tasks());
        kept.keySet().retainAll(byRole.keySet());
        return new GpuTasks(
                byRole,
                new GpuChoiceAnnotation(kept),
                OneVendorTasks.of(gang, spec, gpuKinds.models(), task -> podSetKeys(gang, task)));
    }

    /** One for each kind of GPU that meets the task's request, the best first, or just one if it leaves no choice. */
    private List<PodSetKey> podSetKeys(Gang gang, PodGroupFacts.TaskTemplate task) {
        int priority = requireNonNullElse(task.priority(), priorities.valueOf(task.priorityClass()));
        PodNodeRequirements requirements = task.requirements();
        GpuRequest request = task.gpu();
        Stream<PodNodeRequirements> variants = request == null
                ? Stream.of(requirements)
                : request.eligibleKinds(gpuKinds.models()).stream().map(model -> requirements.withGpus(request, model));
        var constraints = ResolvedPodConstraints.of(
                PodConstraints.ofDevices(PodResourceClaims.ofExpectedPod(gang.namespace(), task.resourceClaims())),
                List.of(),
                null);
        return variants.map(each -> new PodSetKey(
                        task.role(),
                        priority,
                        shapes.of(shapes.vgpus()
                                .ofUnbound(
                                        gang.applyTo(each),
                                        task.vgpu().spec(),
                                        task.vgpu().labels()::get)),
                        constraints))
                .toList();
    }
}

package io.merapi.controller.core.job;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Keys;
import io.merapi.api.Wire;
import io.merapi.api.gpu.GpuTemplate;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The mould for each pod of a task: one for all, or one for each kind of GPU that has been chosen. */
final class Moulds {
    private final JobView view;
    private final Blueprint.TaskPlan task;
    private final String group;
    private final Map<String, Optional<PodMould>> byKind = new HashMap<>();

    Moulds(JobView view, Blueprint.TaskPlan task, String group) {
        this.view = view;
        this.task = task;
        this.group = group;
    }

    /** Empty while the pod's kind has not been chosen, or does not exist. */
    Optional<PodMould> of(int index) {
        String kind = task.gpu() == null ? "" : view.gpuChoice().kindOf(task.name(), index);
        return kind == null
                ? Optional.empty()
                : byKind.computeIfAbsent(
                        kind,
                        _ -> template(kind)
                                .map(this::forScheduler)
                                .map(template -> new PodMould(
                                        view.job(),
                                        task,
                                        template,
                                        view.blueprint().plugins(),
                                        group,
                                        view.forwarded(),
                                        view.rejected().numaRejections())));
    }

    private Optional<ObjectNode> template(String kind) {
        GpuTemplate gpu = task.gpu();
        return gpu == null
                ? Optional.ofNullable(task.spec().template())
                : Optional.ofNullable(view.surroundings().gpuKinds().get(kind)).map(spec -> gpu.on(kind, spec));
    }

    /** A pod that names another scheduler keeps its nodeName: that scheduler heeds no queue, and may not even be running. */
    private ObjectNode forScheduler(ObjectNode template) {
        String scheduler = Wire.text(
                template.at("/spec/schedulerName").asText(""),
                Wire.text(view.blueprint().spec().schedulerName(), Keys.SCHEDULER_NAME));
        return view.surroundings().schedulerNames().contains(scheduler) ? NodePinning.asAffinity(template) : template;
    }
}

package io.merapi.controller.core.job.desired;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuPodTemplate;
import io.merapi.controller.core.job.pod.PodManifestFactory;
import io.merapi.controller.core.job.spec.NodeNameAsAffinity;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import io.merapi.controller.core.job.state.JobSnapshot;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The mould for each pod of a task: one for all, or one for each kind of GPU that has been chosen. */
public final class PodManifestFactories {
    private final JobSnapshot snapshot;
    private final ResolvedJobSpec.ResolvedTask task;
    private final String group;
    private final Map<String, Optional<PodManifestFactory>> byKind = new HashMap<>();

    public PodManifestFactories(JobSnapshot snapshot, ResolvedJobSpec.ResolvedTask task, String group) {
        this.snapshot = snapshot;
        this.task = task;
        this.group = group;
    }

    /** Empty while the pod's kind has not been chosen, or does not exist. */
    public Optional<PodManifestFactory> of(int index) {
        String kind = task.gpu() == null ? "" : snapshot.gpuChoice().kindOf(task.name(), index);
        return kind == null
                ? Optional.empty()
                : byKind.computeIfAbsent(
                        kind,
                        _ -> template(kind)
                                .map(this::forScheduler)
                                .map(template -> new PodManifestFactory(
                                        snapshot.job(),
                                        task,
                                        template,
                                        snapshot.resolved().plugins(),
                                        group,
                                        snapshot.isForwarded(),
                                        snapshot.rejected().numaRejections())));
    }

    private Optional<ObjectNode> template(String kind) {
        GpuPodTemplate gpu = task.gpu();
        return gpu == null
                ? Optional.ofNullable(task.spec().template())
                : Optional.ofNullable(snapshot.cluster().gpuKinds().get(kind)).map(spec -> gpu.forKind(kind, spec));
    }

    /** A pod that names another scheduler keeps its nodeName: that scheduler heeds no queue, and may not even be running. */
    private ObjectNode forScheduler(ObjectNode template) {
        String scheduler = WireValues.textOr(
                template.at("/spec/schedulerName").asText(""),
                WireValues.textOr(snapshot.resolved().spec().schedulerName(), Keys.SCHEDULER_NAME));
        return snapshot.cluster().schedulerNames().contains(scheduler)
                ? NodeNameAsAffinity.asAffinity(template)
                : template;
    }
}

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

/**
 * Selects the {@link PodManifestFactory} for each pod of a task. All pods share one, unless the scheduler has chosen
 * different GPU kinds for them.
 */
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

    /** Empty if the pod needs a GPU kind that the scheduler has not chosen yet, or that does not exist. */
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
                                        snapshot.resolved().revision(),
                                        snapshot.isForwarded(),
                                        snapshot.rejected().numaRejections())));
    }

    private Optional<ObjectNode> template(String kind) {
        GpuPodTemplate gpu = task.gpu();
        return gpu == null
                ? Optional.ofNullable(task.spec().template())
                : Optional.ofNullable(snapshot.cluster().gpuKinds().get(kind)).map(gpu::forKind);
    }

    /**
     * Turns nodeName into an affinity only for our own scheduler. Another scheduler enforces no queue, and may not even
     * be running.
     */
    private ObjectNode forScheduler(ObjectNode template) {
        String scheduler = WireValues.textOr(
                template.at("/spec/schedulerName").asText(""),
                WireValues.textOr(snapshot.resolved().spec().schedulerName(), Keys.SCHEDULER_NAME));
        return snapshot.cluster().schedulerNames().contains(scheduler)
                ? NodeNameAsAffinity.asAffinity(template)
                : template;
    }
}

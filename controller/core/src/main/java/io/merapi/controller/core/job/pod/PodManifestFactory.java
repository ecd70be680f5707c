package io.merapi.controller.core.job.pod;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.Owners;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.batch.PartitionPolicy;
import io.merapi.controller.core.facts.SchedulingMetadata;
import io.merapi.controller.core.job.plugins.EnabledPlugins;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes the pods of one task from one template. Unless a plugin shapes each, their spec, which is most of a pod, is serialised once. */
public final class PodManifestFactory {
    private final Job job;
    private final ResolvedJobSpec.ResolvedTask task;
    private final ObjectNode template;
    private final EnabledPlugins enabledPlugins;
    private final String group;
    private final boolean forwarded;

    /** By the name of the pod. */
    private final Map<String, Integer> numaRejections;

    /** Made on first use. Threads that race make equal ones. */
    private @Nullable String spec;

    public PodManifestFactory(
            Job job,
            ResolvedJobSpec.ResolvedTask task,
            ObjectNode template,
            EnabledPlugins enabledPlugins,
            String group,
            boolean forwarded,
            Map<String, Integer> numaRejections) {
        this.numaRejections = numaRejections;
        this.template = template;
        this.enabledPlugins = enabledPlugins;
        this.job = job;
        this.task = task;
        this.group = group;
        this.forwarded = forwarded;
    }

    public ResolvedJobSpec.ResolvedTask task() {
        return task;
    }

    public String podName(int index) {
        return JobPodFacts.name(job.getMetadata().getName(), task.name(), index);
    }

    /** As JSON. */
    public String manifest(int index) {

        ObjectNode pod = Json.object().put("apiVersion", "v1").put("kind", "Pod");
        ObjectNode metadata = pod.putObject("metadata")
                .put("name", podName(index))
                .put("namespace", job.getMetadata().getNamespace());
        metadata.putArray("ownerReferences").addPOJO(Owners.controlledBy(job));
        ObjectNode labels = copy(template.path("metadata").path("labels"), metadata.putObject("labels"));
        ObjectNode annotations = copy(template.path("metadata").path("annotations"), metadata.putObject("annotations"));
        identify(labels, index);
        identify(annotations, index);
        label(labels, index);
        annotate(annotations, index);
        SchedulingMetadata hints = SchedulingMetadata.forPods(job.getMetadata());
        hints.labels().forEach(labels::put);
        hints.annotations().forEach(annotations::put);

        if (enabledPlugins.isEmpty()) {
            return Json.text(pod.putRawValue("spec", new RawValue(sharedSpec())));
        }
        enabledPlugins.editPod(task.name(), index, pod.set("spec", filledSpec().deepCopy()));
        return Json.text(pod);
    }

    private String sharedSpec() {
        String text = spec;
        if (text == null) {
            text = Json.text(filledSpec());
            spec = text;
        }
        return text;
    }

    /** It shares its parts with the template. */
    private ObjectNode filledSpec() {
        ObjectNode filled = copy(template.path("spec"), Json.object());
        fill(filled, "schedulerName", WireValues.textOr(job.getSpec().schedulerName(), Keys.SCHEDULER_NAME));
        fill(filled, "priorityClassName", WireValues.textOr(job.getSpec().priorityClassName(), ""));
        return filled;
    }

    private void identify(ObjectNode keys, int index) {
        keys.put(Keys.JOB_NAME, job.getMetadata().getName())
                .put(Keys.TASK_SPEC, task.name())
                .put(Keys.TASK_INDEX, Integer.toString(index))
                .put(Keys.QUEUE_NAME, job.getSpec().queueOrDefault());
        if (forwarded) {
            keys.put(Keys.JOB_FORWARDING, "true");
        }
    }

    private void label(ObjectNode labels, int index) {
        labels.put(Keys.JOB_NAMESPACE, job.getMetadata().getNamespace());
        PartitionPolicy partitions = task.spec().partitionPolicy();
        if (partitions != null && partitions.partitionSize() > 0) {
            labels.put(Keys.PARTITION_ID, Integer.toString(index / partitions.partitionSize()));
        }
    }

    private void annotate(ObjectNode annotations, int index) {
        JobStatus status = job.getStatus();
        annotations
                .put(Keys.GROUP_NAME, group)
                .put(Keys.JOB_VERSION, Integer.toString(status == null ? 0 : status.version()))
                .put(Keys.JOB_RETRY_COUNT, Integer.toString(status == null ? 0 : status.retryCount()))
                .put(Keys.TEMPLATE_UID, job.getMetadata().getName() + "-" + task.name());
        if (!template.at("/spec/nodeName").asText("").isEmpty()) {
            annotations.put(Keys.PINNED, "true");
        }
        Integer rejections = numaRejections.get(podName(index));
        if (rejections != null) {
            annotations.put(Keys.NUMA_REJECTIONS, rejections.toString());
        }
        String numaPolicy = WireValues.textOr(task.spec().topologyPolicy(), "");
        if (!numaPolicy.isEmpty()) {
            annotations.put(Keys.NUMA_TOPOLOGY_POLICY, numaPolicy);
        }
    }

    private static ObjectNode copy(JsonNode from, ObjectNode to) {
        from.properties().forEach(field -> to.set(field.getKey(), field.getValue()));
        return to;
    }

    private static void fill(ObjectNode spec, String field, String fallback) {
        if (spec.path(field).asText("").isEmpty() && !fallback.isEmpty()) {
            spec.put(field, fallback);
        }
    }
}

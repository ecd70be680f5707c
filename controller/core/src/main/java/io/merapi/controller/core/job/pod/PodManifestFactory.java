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
import io.merapi.controller.core.facts.PropagatedMetadata;
import io.merapi.controller.core.job.plugins.EnabledPlugins;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Builds the manifests of a task's pods from its template. The spec is most of a manifest, so it is serialised only
 * once, unless a plugin edits each pod.
 */
public final class PodManifestFactory {
    private final Job job;
    private final ResolvedJobSpec.ResolvedTask task;
    private final ObjectNode template;
    private final EnabledPlugins plugins;
    private final String group;
    private final String revision;
    private final boolean forwarded;

    /** By the name of the pod. */
    private final Map<String, Integer> numaRejections;

    /** The serialised spec, built on first use. It needs no lock, because racing threads build equal strings. */
    private @Nullable String spec;

    public PodManifestFactory(
            Job job,
            ResolvedJobSpec.ResolvedTask task,
            ObjectNode template,
            EnabledPlugins plugins,
            String group,
            String revision,
            boolean forwarded,
            Map<String, Integer> numaRejections) {
        this.numaRejections = numaRejections;
        this.template = template;
        this.plugins = plugins;
        this.job = job;
        this.task = task;
        this.group = group;
        this.revision = revision;
        this.forwarded = forwarded;
    }

    public ResolvedJobSpec.ResolvedTask task() {
        return task;
    }

    public String podName(int index) {
        return JobPodFacts.name(job.getMetadata().getName(), task.name(), index);
    }

    /** The manifest of the pod with this index, as JSON. */
    public String manifest(int index) {

        ObjectNode pod = Json.object().put("apiVersion", "v1").put("kind", "Pod");
        ObjectNode metadata = pod.putObject("metadata")
                .put("name", podName(index))
                .put("namespace", job.getMetadata().getNamespace());
        metadata.putArray("ownerReferences").addPOJO(Owners.controlledBy(job));
        ObjectNode labels = copy(template.path("metadata").path("labels"), metadata.putObject("labels"));
        ObjectNode annotations = copy(template.path("metadata").path("annotations"), metadata.putObject("annotations"));
        addIdentity(labels, index);
        addIdentity(annotations, index);
        addLabels(labels, index);
        addAnnotations(annotations, index);
        PropagatedMetadata inherited = PropagatedMetadata.forPods(job.getMetadata());
        inherited.labels().forEach(labels::put);
        inherited.annotations().forEach(annotations::put);

        if (plugins.isEmpty()) {
            return Json.text(pod.putRawValue("spec", new RawValue(sharedSpec())));
        }
        plugins.editPod(task.name(), index, pod.set("spec", specWithDefaults().deepCopy()));
        return Json.text(pod);
    }

    private String sharedSpec() {
        String text = spec;
        if (text == null) {
            text = Json.text(specWithDefaults());
            spec = text;
        }
        return text;
    }

    /** A shallow copy of the template's spec, so its children must not be modified. */
    private ObjectNode specWithDefaults() {
        ObjectNode filled = copy(template.path("spec"), Json.object());
        setIfEmpty(filled, "schedulerName", WireValues.textOr(job.getSpec().schedulerName(), Keys.SCHEDULER_NAME));
        setIfEmpty(filled, "priorityClassName", WireValues.textOr(job.getSpec().priorityClassName(), ""));
        return filled;
    }

    private void addIdentity(ObjectNode keys, int index) {
        keys.put(Keys.JOB_NAME, job.getMetadata().getName())
                .put(Keys.TASK_SPEC, task.name())
                .put(Keys.TASK_INDEX, Integer.toString(index))
                .put(Keys.QUEUE_NAME, job.getSpec().queueOrDefault());
        if (forwarded) {
            keys.put(Keys.JOB_FORWARDING, "true");
        }
    }

    private void addLabels(ObjectNode labels, int index) {
        labels.put(Keys.JOB_NAMESPACE, job.getMetadata().getNamespace());
        PartitionPolicy partitions = task.spec().partitionPolicy();
        if (partitions != null && partitions.partitionSize() > 0) {
            labels.put(Keys.PARTITION_ID, Integer.toString(index / partitions.partitionSize()));
        }
    }

    private void addAnnotations(ObjectNode annotations, int index) {
        JobStatus status = job.getStatus();
        annotations
                .put(Keys.GROUP_NAME, group)
                .put(Keys.SPEC_REVISION, revision)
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

    private static void setIfEmpty(ObjectNode spec, String field, String fallback) {
        if (spec.path(field).asText("").isEmpty() && !fallback.isEmpty()) {
            spec.put(field, fallback);
        }
    }
}

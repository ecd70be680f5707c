package io.merapi.e2e.harness;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;

/**
 * Builds a Volcano Job with one task, named w. By default each pod has a limit of one CPU, and all pods must start
 * together.
 */
public final class VcjobBuilder {
    /** For {@link #withSpec}: a failed or evicted pod restarts the job, which has a maxRetry of 1. */
    public static final String RESTART_WITH_ONE_RETRY =
            "{'maxRetry': 1, 'policies': [{'events': ['PodEvicted', 'PodFailed'], 'action': 'RestartJob'}]}";

    private final ObjectNode job =
            Json.object().put("apiVersion", "batch.volcano.sh/v1alpha1").put("kind", "Job");
    private final ObjectNode spec = job.putObject("spec");
    private final ObjectNode task = spec.putArray("tasks").addObject().put("name", "w");
    private final ObjectNode pod = task.putObject("template").putObject("spec").put("restartPolicy", "Never");
    private final ObjectNode limits = pod.putArray("containers")
            .addObject()
            .put("name", "c")
            .put("image", "busybox")
            .putObject("resources")
            .putObject("limits");

    public static VcjobBuilder vcjob(String name, int replicas) {
        var builder = new VcjobBuilder().limit("cpu", "1");
        builder.job.withObjectProperty("metadata").put("name", name);
        builder.task.put("replicas", replicas);
        return builder;
    }

    public VcjobBuilder minAvailable(int pods) {
        spec.put("minAvailable", pods);
        return this;
    }

    public VcjobBuilder queue(String queue) {
        spec.put("queue", queue);
        return this;
    }

    public VcjobBuilder priorityClass(String className) {
        spec.put("priorityClassName", className);
        return this;
    }

    public VcjobBuilder limit(String resource, String quantity) {
        limits.put(resource, quantity);
        return this;
    }

    public VcjobBuilder nodeSelector(String key, String value) {
        pod.putObject("nodeSelector").put(key, value);
        return this;
    }

    /** Adds fields to the Job's spec, given as JSON with single quotes. */
    public VcjobBuilder withSpec(String json) {
        spec.setAll(parsed(json));
        return this;
    }

    public VcjobBuilder withTask(String json) {
        task.setAll(parsed(json));
        return this;
    }

    public VcjobBuilder withPodSpec(String json) {
        pod.setAll(parsed(json));
        return this;
    }

    public VcjobBuilder annotation(String key, String value) {
        job.withObjectProperty("metadata").withObjectProperty("annotations").put(key, value);
        return this;
    }

    public VcjobBuilder podAnnotation(String key, String value) {
        task.withObject("/template/metadata/annotations").put(key, value);
        return this;
    }

    private static ObjectNode parsed(String singleQuoted) {
        try {
            return (ObjectNode) Json.MAPPER.readTree(singleQuoted.replace('\'', '"'));
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(singleQuoted, e);
        }
    }

    @Override
    public String toString() {
        return job.toString();
    }
}

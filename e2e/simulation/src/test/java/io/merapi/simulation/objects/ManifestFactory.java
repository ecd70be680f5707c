package io.merapi.simulation.objects;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;

/** Builds the JSON of the objects that the actors create. */
public final class ManifestFactory {

    public static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
    public static final String HOLD = "merapi.io/hold";
    public static final String FORCE_DELETE = "merapi.io/force-delete-lost-pods";

    /** An annotation on a pod: for how many seconds it runs. */
    public static final String RUNS_FOR = "example.org/runs-for";

    /** An annotation on a PodGroup: for how many pods its minResources are. */
    public static final String MIN_RESOURCES_PODS = "example.org/promised-pods";

    /** A label on a pod: the name of the workload that its running time counts for. */
    public static final String WORKLOAD = "example.org/workload";

    /** The start of the key of a toleration that tells which edit of its job a pod was made from. */
    public static final String EDIT = "example.com/edit-";

    public static final String RACK = "example.org/rack";
    public static final String HOSTNAME = "kubernetes.io/hostname";

    private ManifestFactory() {}

    /** Parses JSON that is written with single quotes. */
    public static ObjectNode parse(String json) {
        return read(json.replace('\'', '"'));
    }

    public static ObjectNode read(String json) {
        try {
            return (ObjectNode) Json.MAPPER.readTree(json);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static ObjectNode named(String name) {
        ObjectNode object = Json.object();
        object.putObject("metadata").put("name", name);
        return object;
    }

    public static ObjectNode node(String name, String rack, CpusAndGpus capacity) {
        ObjectNode node = named(name);
        node.withObject("/metadata/labels").put(HOSTNAME, name).put(RACK, rack);
        node.putObject("status")
                .set("allocatable", capacity.quantities().put("memory", "64Gi").put("pods", "110"));
        return node;
    }

    /** The HyperNodes of two racks under one spine. */
    public static List<ObjectNode> network() {
        String rack = """
                {'metadata': {'name': '%1$s'}, 'spec': {'tier': 1, 'members': [
                  {'type': 'Node', 'selector': {'labelMatch': {'matchLabels': {'%2$s': '%1$s'}}}}]}}""";
        return List.of(parse(rack.formatted("rack0", RACK)), parse(rack.formatted("rack1", RACK)), parse("""
                {'metadata': {'name': 'spine'}, 'spec': {'tier': 2, 'members': [
                  {'type': 'HyperNode', 'selector': {'regexMatch': {'pattern': '^rack'}}}]}}"""));
    }

    public static ObjectNode queue(String name, int weight) {
        ObjectNode queue = named(name);
        queue.putObject("spec").put("weight", weight).put("reclaimable", true);
        return queue;
    }

    public static ObjectNode job(String name, String queue) {
        ObjectNode job = named(name);
        job.putObject("spec").put("schedulerName", "volcano").put("queue", queue);
        return job;
    }

    /** Adds a task to the job, and returns the task. */
    public static ObjectNode addTask(ObjectNode job, int replicas, ObjectNode template) {
        ArrayNode tasks = job.withArray("/spec/tasks");
        return tasks.addObject()
                .put("name", "t" + tasks.size())
                .put("replicas", replicas)
                .set("template", template);
    }

    /** With a {@code length} of zero, the kubelet picks the run time. */
    public static ObjectNode template(String scheduler, CpusAndGpus request, Duration length) {
        ObjectNode template = Json.object();
        if (length.isPositive()) {
            template.withObject("/metadata/annotations").put(RUNS_FOR, Long.toString(length.toSeconds()));
        }
        template.putObject("spec")
                .put("schedulerName", scheduler)
                .put("restartPolicy", "Never")
                .putArray("containers")
                .addObject()
                .put("name", "main")
                .put("image", "work")
                .putObject("resources")
                .set("requests", request.quantities());
        return template;
    }

    public static ObjectNode ownedBy(ObjectNode template, String kind, String uid) {
        template.withArray("/metadata/ownerReferences")
                .addObject()
                .put("apiVersion", "example.org/v1")
                .put("kind", kind)
                .put("name", uid)
                .put("uid", uid)
                .put("controller", true);
        return template;
    }

    public static ObjectNode podOf(ObjectNode template, String name) {
        ObjectNode pod = template.deepCopy();
        pod.withObjectProperty("metadata").put("name", name);
        return pod;
    }

    public static String disruptionTarget(String reason) {
        return "{'status': {'conditions': [{'type': 'DisruptionTarget', 'status': 'True', 'reason': '%s'}]}}"
                .formatted(reason);
    }

    public static ObjectNode command(String name, String action, ObjectView target) {
        ObjectNode command = named(name).put("action", action);
        command.putObject("target")
                .put("apiVersion", HasMetadata.getApiVersion(target.kind()))
                .put("kind", target.kind().getSimpleName())
                .put("name", target.name())
                .put("uid", target.uid());
        return command;
    }
}

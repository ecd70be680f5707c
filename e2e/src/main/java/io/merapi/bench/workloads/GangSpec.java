package io.merapi.bench.workloads;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.bench.client.ProtoMessage;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A gang of identical pods that a workload submits. The pods of a {@code stuck} gang select a label that no node has.
 */
record GangSpec(String name, int size, int cpus, int memoryMib, boolean stuck) {
    private static final String TASK = "w";
    private static final String IMAGE = "busybox";
    private static final String NO_SUCH_LABEL = "bench.merapi.io/nowhere";

    static GangSpec of(String name, int size) {
        return new GangSpec(name, size, 1, 1024, false);
    }

    /** The prefix that the names of this gang's pods have, and those of no other gang. */
    String podPrefix() {
        return name + "-" + TASK + "-";
    }

    List<String> podNames() {
        return IntStream.range(0, size).mapToObj(index -> podPrefix() + index).toList();
    }

    /** The gang as a Volcano Job. Every default is spelled out, because Volcano runs without its webhooks here. */
    ObjectNode asJob() {
        ObjectNode job =
                Json.object().put("apiVersion", "batch.volcano.sh/v1alpha1").put("kind", "Job");
        job.putObject("metadata").put("name", name);
        ObjectNode pod = job.putObject("spec")
                .put("schedulerName", Keys.SCHEDULER_NAME)
                .put("queue", Keys.DEFAULT_QUEUE)
                .put("minAvailable", size)
                .put("maxRetry", 3)
                .putArray("tasks")
                .addObject()
                .put("name", TASK)
                .put("replicas", size)
                .put("minAvailable", size)
                .put("maxRetry", 3)
                .putObject("template")
                .putObject("spec")
                .put("restartPolicy", "Never");
        if (stuck) {
            pod.putObject("nodeSelector").put(NO_SUCH_LABEL, "true");
        }
        pod.putArray("containers")
                .addObject()
                .put("name", "main")
                .put("image", IMAGE)
                .putObject("resources")
                .putObject("requests")
                .put("cpu", Integer.toString(cpus))
                .put("memory", memoryMib + "Mi");
        return job;
    }

    /** The pod spec of {@link #asJob}, in protobuf, for the systems that are given bare pods. */
    ProtoMessage asPodSpec() {
        ProtoMessage resources = ProtoMessage.EMPTY
                .with(2, request("cpu", Integer.toString(cpus)))
                .with(2, request("memory", memoryMib + "Mi"));
        ProtoMessage spec = ProtoMessage.EMPTY
                .with(2, ProtoMessage.EMPTY.with(1, "main").with(2, IMAGE).with(8, resources))
                .with(3, "Never");
        return stuck ? spec.with(7, ProtoMessage.EMPTY.with(1, NO_SUCH_LABEL).with(2, "true")) : spec;
    }

    private static ProtoMessage request(String resource, String quantity) {
        return ProtoMessage.EMPTY.with(1, resource).with(2, ProtoMessage.EMPTY.with(1, quantity));
    }
}

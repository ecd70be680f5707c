package io.merapi.e2e.scheduler;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;

/** A job of one task, whose pods each ask for one CPU and are all needed unless told otherwise. */
final class Vcjob {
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

    static Vcjob vcjob(String name, int replicas) {
        var vcjob = new Vcjob().asking("cpu", "1");
        vcjob.job.putObject("metadata").put("name", name);
        vcjob.task.put("replicas", replicas);
        return vcjob;
    }

    Vcjob min(int pods) {
        spec.put("minAvailable", pods);
        return this;
    }

    Vcjob in(String queue) {
        spec.put("queue", queue);
        return this;
    }

    Vcjob priority(String className) {
        spec.put("priorityClassName", className);
        return this;
    }

    Vcjob asking(String resource, String quantity) {
        limits.put(resource, quantity);
        return this;
    }

    Vcjob selecting(String key, String value) {
        pod.putObject("nodeSelector").put(key, value);
        return this;
    }

    @Override
    public String toString() {
        return job.toString();
    }
}

package io.merapi.controller.core.job.plugins;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.Task;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The DNS names of a job's pods. An unknown task is treated as one with no pods. */
final class PodHostnames {
    record PodHostname(String name, String subdomain) {
        String address() {
            return name + "." + subdomain;
        }
    }

    private final ObjectRef job;
    private final Map<String, Task> tasks = new LinkedHashMap<>();

    PodHostnames(ObjectRef job, JobSpec spec) {
        this.job = job;
        for (int position = 0; position < spec.tasks().size(); position++) {
            tasks.put(spec.taskName(position), spec.tasks().get(position));
        }
    }

    String job() {
        return job.name();
    }

    /** The labels that select all the job's pods. */
    ObjectNode selector() {
        return Json.object().put(Keys.JOB_NAME, job.name()).put(Keys.JOB_NAMESPACE, job.namespace());
    }

    Set<String> tasks() {
        return tasks.keySet();
    }

    int replicas(String task) {
        Task known = tasks.get(task);
        return known == null ? 0 : known.replicas();
    }

    PodHostname host(String task, int index) {
        return new PodHostname(
                templateField(task, "hostname", job.name() + "-" + task + "-" + index),
                templateField(task, "subdomain", job.name()));
    }

    /** One for each pod, even where a template gives them all one name. */
    Stream<PodHostname> ofEachPod(String task) {
        return IntStream.range(0, replicas(task)).mapToObj(index -> host(task, index));
    }

    List<String> addresses(String task) {
        return ofEachPod(task).distinct().map(PodHostname::address).toList();
    }

    /** A pod's rank: masters come first, and then workers. The pods of other tasks have none. */
    OptionalInt rank(PodEditor pod, String master, String worker) {
        if (pod.task().equals(master)) {
            return OptionalInt.of(pod.index());
        }
        return pod.task().equals(worker) ? OptionalInt.of(replicas(master) + pod.index()) : OptionalInt.empty();
    }

    private String templateField(String task, String field, String fallback) {
        Task known = tasks.get(task);
        return known == null || known.template() == null
                ? fallback
                : WireValues.textOr(known.template().path("spec").path(field).asText(""), fallback);
    }
}

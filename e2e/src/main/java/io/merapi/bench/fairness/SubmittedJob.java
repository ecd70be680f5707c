package io.merapi.bench.fairness;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One vcjob of the benchmark, and what its pods have shown of it. It states no estimate, as the trace has none. */
final class SubmittedJob {
    /** Whom a job counts under. */
    record Owner(String queue, String user) {}

    final String name;
    final Owner owner;
    final int gpus;
    final Duration runTime;
    final Instant submitted;
    private int boundPods;
    private @Nullable Instant started;

    SubmittedJob(String name, Owner owner, int gpus, Duration runTime, Instant submitted) {
        this.name = name;
        this.owner = owner;
        this.gpus = gpus;
        this.runTime = runTime;
        this.submitted = submitted;
    }

    /** The fewest equal pods that each fit on a node. */
    int pods() {
        int pods = Math.ceilDiv(gpus, TenantCluster.GPUS_PER_NODE);
        while (gpus % pods != 0) {
            pods++;
        }
        return pods;
    }

    /** Returns whether this pod was the last of the gang. */
    boolean podBound(Instant now) {
        boundPods++;
        if (boundPods == pods()) {
            started = now;
        }
        return boundPods == pods();
    }

    @Nullable
    Instant started() {
        return started;
    }

    /** Only for a job that has started. */
    Duration waited() {
        return submitted.until(requireNonNull(started));
    }

    /** The GPU-hours that it used between two instants. */
    double gpuHours(Instant from, Instant to) {
        if (started == null) {
            return 0;
        }
        long first = Math.max(started.getEpochSecond(), from.getEpochSecond());
        long last = Math.min(started.plus(runTime).getEpochSecond(), to.getEpochSecond());
        return (double) gpus * Math.max(0, last - first) / 3600;
    }

    /** The manifest as admission leaves it, with its defaults and its user. */
    ObjectNode manifest() {
        ObjectNode job =
                Json.object().put("apiVersion", "batch.volcano.sh/v1alpha1").put("kind", "Job");
        job.putObject("metadata")
                .put("namespace", TenantCluster.NAMESPACE)
                .put("name", name)
                .putObject("annotations")
                .put(Keys.USER, owner.user());
        ObjectNode task = job.putObject("spec")
                .put("queue", owner.queue())
                .put("schedulerName", Keys.SCHEDULER_NAME)
                .put("minAvailable", pods())
                .put("maxRetry", 3)
                .putArray("tasks")
                .addObject()
                .put("name", "worker")
                .put("replicas", pods())
                .put("minAvailable", pods());
        int each = gpus / pods();
        task.putObject("template")
                .putObject("spec")
                .put("restartPolicy", "Never")
                .putArray("containers")
                .addObject()
                .put("name", "worker")
                .put("image", "worker")
                .putObject("resources")
                .putObject("limits")
                .put("cpu", Integer.toString(4 * each))
                .put("memory", 16 * each + "Gi")
                .put(TenantCluster.GPU, Integer.toString(each));
        return job;
    }
}

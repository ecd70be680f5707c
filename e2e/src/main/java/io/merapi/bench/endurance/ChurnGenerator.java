package io.merapi.bench.endurance;

import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Keeps creating and deleting jobs, queues and nodes. No name is reused, and jobs differ in their requests and images,
 * so a cache that is never pruned shows up as growth.
 */
final class ChurnGenerator implements AutoCloseable {

    private static final int MAX_ACTIVE_JOBS = 60;
    private static final int JOBS_PER_QUEUE = 100;
    private static final int JOBS_PER_NODE = 40;

    private final EnduranceSandbox environment;
    private final Map<String, String> queueByActiveJob = new ConcurrentHashMap<>();

    private final AtomicInteger endedJobs = new AtomicInteger();
    private final Deque<String> queues = new ArrayDeque<>();
    private final Watch<?> watch;
    private int jobs;

    ChurnGenerator(EnduranceSandbox environment) {
        this.environment = environment;
        watch = Watch.start(environment.server, WatchSpec.metadata(Job.class, WatchListener.of(_ -> {}, job -> {
            queueByActiveJob.remove(job.name());
            endedJobs.incrementAndGet();
        })));
    }

    int endedJobs() {
        return endedJobs.get();
    }

    /** Submits one job, unless 60 are active. */
    void step() {
        if (queueByActiveJob.size() >= MAX_ACTIVE_JOBS) {
            return;
        }
        if (jobs % JOBS_PER_QUEUE == 0) {
            replaceQueue();
        }
        if (jobs % JOBS_PER_NODE == 0) {
            replaceNode(jobs / JOBS_PER_NODE);
        }
        String name = "job-" + jobs;
        String plugins = jobs % 5 == 0 ? "'plugins': {'svc': [], 'env': []}," : "";
        queueByActiveJob.put(name, queues.getLast());
        EnduranceSandbox.requireOk(environment
                .create(
                        Job.class,
                        EnduranceSandbox.NAMESPACE,
                        EnduranceSandbox.jobJson(
                                name,
                                1 + jobs % 7,
                                (1 + jobs % 9) + "s",
                                jobs % 11 == 0 ? 1 : 0,
                                "'queue': '%s', 'ttlSecondsAfterFinished': 1, 'maxRetry': 2, %s 'policies': [{'events': ['PodFailed', 'PodEvicted'], 'action': 'RestartJob'}],"
                                        .formatted(queues.getLast(), plugins)))
                .join());
        jobs++;
    }

    private void replaceQueue() {
        String name = "queue-" + jobs;
        EnduranceSandbox.requireOk(environment
                .create(
                        Queue.class,
                        null,
                        "{'apiVersion': 'scheduling.volcano.sh/v1beta1', 'kind': 'Queue', 'metadata': {'name': '%s'}, 'spec': {'weight': 1}}"
                                .formatted(name))
                .join());
        environment.sandbox.awaitQueues(List.of(name));
        queues.removeIf(old -> !queueByActiveJob.containsValue(old) && delete(old));
        queues.add(name);
    }

    /** Returns false if the webhook denied the deletion, which it does while the queue still has pods. */
    private boolean delete(String queue) {
        String uid = environment
                .sandbox
                .client()
                .resources(Queue.class)
                .withName(queue)
                .require()
                .getMetadata()
                .getUid();
        return environment
                .server
                .send(Request.delete(ApiPath.of(Queue.class, null, queue), uid))
                .join()
                .ok();
    }

    /** Adds a node, and deletes the oldest one without draining it. */
    private void replaceNode(int oldest) {
        environment.addNode("node-" + (oldest + EnduranceSandbox.NODES));
        environment.sandbox.client().nodes().withName("node-" + oldest).delete();
    }

    @Override
    public void close() {
        watch.close();
    }
}

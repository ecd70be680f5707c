package io.merapi.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.pod.PartialPod;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.VcjobBuilder;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.kubelet.PodBehavior;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Keeps six gangs submitted, which is more than the cluster fits, and records where and when each pod was bound. It
 * connects to the API server directly, not through the fault proxy.
 */
final class JobLoadGenerator implements AutoCloseable {

    private static final int NODES = 3;
    private static final int CPUS = 4;
    private static final int IN_FLIGHT = 6;
    private static final Duration TIMEOUT = Duration.ofMinutes(3);

    /**
     * The resourceVersions between which a pod used its node: from when it was seen bound until it was seen finished.
     */
    private record BoundInterval(String pod, String node, long from, long until, boolean succeeded) {}

    private final Cluster cluster;
    private final Vertx vertx = Vertx.vertx();
    private final ApiServerClient server;
    private final List<Watch<?>> watches;
    private final Map<String, Integer> submitted = new ConcurrentHashMap<>();
    private final Set<String> completed = ConcurrentHashMap.newKeySet();
    private final Set<String> violations = ConcurrentHashMap.newKeySet();
    private final Map<String, BoundInterval> intervals = new ConcurrentHashMap<>();
    private volatile boolean submitting = true;

    JobLoadGenerator(Cluster cluster) {
        this.cluster = cluster.addNodes(NODES, node -> node.cpu(CPUS));
        server = new ApiServerClient(
                vertx, KubeconfigFile.read(cluster.sandbox().dir().kubeconfig()), "test");
        watches = List.of(
                Watch.start(server, WatchSpec.pods(WatchListener.of(this::onChanged, this::onDeleted))),
                Watch.start(server, Job.class, WatchListener.of(this::onChanged, _ -> {})));
        IntStream.range(0, IN_FLIGHT).forEach(_ -> submitNext());
    }

    private synchronized void submitNext() {
        if (submitting) {
            String name = "load-" + submitted.size();
            int size = 2 + submitted.size() % 5;
            submitted.put(name, size);
            submit(VcjobBuilder.vcjob(name, size)
                    .podAnnotation(PodBehavior.DURATION, "500ms")
                    .withSpec("{'policies': [{'events': ['PodEvicted', 'PodFailed'], 'action': 'RestartJob'}]}")
                    .toString());
        }
    }

    /** Retries until the Job exists. */
    private void submit(String job) {
        var _ = server.send(Request.postJson(ApiPath.of(Job.class, cluster.namespace()), job))
                .thenAccept(reply -> {
                    if (!reply.ok() && !reply.conflict()) {
                        server.after(Duration.ofMillis(300), () -> submit(job));
                    }
                });
    }

    private void onChanged(Job job) {
        String name = job.getMetadata().getName();
        JobStatus status = job.getStatus();
        if (!submitted.containsKey(name) || status == null) {
            return;
        }
        boolean complete = "Completed".equals(status.state().phase());
        if (status.retryCount() > 0 || (!complete && completed.contains(name))) {
            violations.add(name + " is " + status.state().phase() + " after " + status.retryCount() + " retries");
        }
        if (complete && completed.add(name)) {
            submitNext();
        }
    }

    private void onChanged(PartialPod pod) {
        String node = pod.spec().nodeName();
        if (pod.isBound() && pod.metadata().name().startsWith("load-")) {
            long version = Long.parseLong(pod.metadata().resourceVersion());
            String phase = pod.status().phase();
            boolean over = phase.equals("Succeeded") || phase.equals("Failed");
            intervals.merge(
                    pod.metadata().uid(),
                    new BoundInterval(
                            pod.metadata().name(),
                            node,
                            version,
                            over ? version : Long.MAX_VALUE,
                            phase.equals("Succeeded")),
                    (first, next) -> new BoundInterval(
                            first.pod(), node, first.from(), Math.min(first.until(), next.until()), next.succeeded()));
        }
    }

    private void onDeleted(ObjectRef pod) {
        if (intervals.containsKey(pod.uid())) {
            violations.add(pod + " was deleted after its bind");
        }
    }

    /**
     * Waits for more completions than there were active jobs, so that at least one job ran from start to finish after
     * this call.
     */
    void awaitProgress(String after) {
        int goal = completed.size() + IN_FLIGHT + 1;
        Await.atMost(TIMEOUT)
                .untilAsserted(() -> assertThat(completed.size())
                        .as("jobs completed after %s", after)
                        .isGreaterThanOrEqualTo(goal));
    }

    void finishAndVerify() {
        synchronized (this) {
            submitting = false;
        }
        Await.atMost(TIMEOUT).untilAsserted(() -> assertThat(completed).isEqualTo(submitted.keySet()));
        List<String> pods = submitted.entrySet().stream()
                .flatMap(job -> IntStream.range(0, job.getValue()).mapToObj(index -> job.getKey() + "-w-" + index))
                .toList();
        cluster.eventually(() -> assertThat(intervals.values().stream()
                        .filter(BoundInterval::succeeded)
                        .map(BoundInterval::pod))
                .as("each pod succeeds once")
                .containsExactlyInAnyOrderElementsOf(pods));
        assertThat(violations).isEmpty();
        for (BoundInterval bind : intervals.values()) {
            assertThat(intervals.values().stream()
                            .filter(other -> other.node().equals(bind.node())
                                    && other.from() <= bind.from()
                                    && bind.from() < other.until()))
                    .as("the pods on %s when %s was bound", bind.node(), bind.pod())
                    .hasSizeLessThanOrEqualTo(CPUS);
        }
        System.out.printf("%d jobs of %d pods finished exactly once%n", submitted.size(), pods.size());
    }

    @Override
    public void close() {
        watches.forEach(Watch::close);
        server.close();
        vertx.close();
    }
}

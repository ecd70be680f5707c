package io.merapi.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobStatus;
import io.merapi.client.ApiPath;
import io.merapi.client.ApiServer;
import io.merapi.client.Request;
import io.merapi.client.Watch;
import io.merapi.client.WatchListener;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.Vcjob;
import io.merapi.sandbox.Kubeconfig;
import io.merapi.sandbox.Patience;
import io.merapi.sandbox.kubelet.Script;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Keeps more gangs submitted than the cluster has room for, and keeps its own record of every pod. It talks to the API server directly. */
final class SteadyLoad implements AutoCloseable {

    private static final int NODES = 3;
    private static final int CPUS = 4;
    private static final int IN_FLIGHT = 6;
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    /** From the version at which it was seen bound until the one at which it was seen to be over. */
    private record Stay(String pod, String node, long from, long until, boolean succeeded) {}

    private final Cluster cluster;
    private final Vertx vertx = Vertx.vertx();
    private final ApiServer server;
    private final List<Watch<?>> watches;
    private final Map<String, Integer> submitted = new ConcurrentHashMap<>();
    private final Set<String> completed = ConcurrentHashMap.newKeySet();
    private final Set<String> misdeeds = ConcurrentHashMap.newKeySet();
    private final Map<String, Stay> stays = new ConcurrentHashMap<>();
    private volatile boolean submitting = true;

    SteadyLoad(Cluster cluster) {
        this.cluster = cluster.addNodes(NODES, node -> node.cpu(CPUS));
        server = new ApiServer(vertx, Kubeconfig.read(cluster.sandbox().dir().kubeconfig()), "test");
        watches = List.of(
                Watch.pods(server, WatchListener.of(this::see, this::forget)),
                Watch.start(server, Job.class, WatchListener.of(this::see, _ -> {})));
        IntStream.range(0, IN_FLIGHT).forEach(_ -> submitNext());
    }

    private synchronized void submitNext() {
        if (submitting) {
            String name = "load-" + submitted.size();
            int size = 2 + submitted.size() % 5;
            submitted.put(name, size);
            submit(Vcjob.vcjob(name, size)
                    .podsAnnotated(Script.DURATION, "500ms")
                    .with("{'policies': [{'events': ['PodEvicted', 'PodFailed'], 'action': 'RestartJob'}]}")
                    .toString());
        }
    }

    /** As a user would, until it is there. */
    private void submit(String job) {
        var _ = server.send(Request.postJson(ApiPath.of(Job.class, cluster.namespace()), job))
                .thenAccept(reply -> {
                    if (!reply.ok() && !reply.conflict()) {
                        server.after(Duration.ofMillis(300), () -> submit(job));
                    }
                });
    }

    private void see(Job job) {
        String name = job.getMetadata().getName();
        JobStatus status = job.getStatus();
        if (!submitted.containsKey(name) || status == null) {
            return;
        }
        boolean complete = "Completed".equals(status.state().phase());
        if (status.retryCount() > 0 || (!complete && completed.contains(name))) {
            misdeeds.add(name + " is " + status.state().phase() + " after " + status.retryCount() + " retries");
        }
        if (complete && completed.add(name)) {
            submitNext();
        }
    }

    private void see(Pod pod) {
        String node = pod.getSpec().getNodeName();
        if (node != null && pod.getMetadata().getName().startsWith("load-")) {
            long version = Long.parseLong(pod.getMetadata().getResourceVersion());
            String phase = pod.getStatus().getPhase();
            boolean over = phase.equals("Succeeded") || phase.equals("Failed");
            stays.merge(
                    pod.getMetadata().getUid(),
                    new Stay(
                            pod.getMetadata().getName(),
                            node,
                            version,
                            over ? version : Long.MAX_VALUE,
                            phase.equals("Succeeded")),
                    (first, next) -> new Stay(
                            first.pod(), node, first.from(), Math.min(first.until(), next.until()), next.succeeded()));
        }
    }

    private void forget(ObjectRef pod) {
        if (stays.containsKey(pod.uid())) {
            misdeeds.add(pod + " was deleted after its bind");
        }
    }

    /** Until more jobs have completed than were under way, so that some went all the way since this call. */
    void awaitProgress(String after) {
        int goal = completed.size() + IN_FLIGHT + 1;
        Patience.upTo(PATIENCE)
                .untilAsserted(() -> assertThat(completed.size())
                        .as("jobs completed after %s", after)
                        .isGreaterThanOrEqualTo(goal));
    }

    void finishAndAudit() {
        synchronized (this) {
            submitting = false;
        }
        Patience.upTo(PATIENCE).untilAsserted(() -> assertThat(completed).isEqualTo(submitted.keySet()));
        List<String> pods = submitted.entrySet().stream()
                .flatMap(job -> IntStream.range(0, job.getValue()).mapToObj(index -> job.getKey() + "-w-" + index))
                .toList();
        cluster.eventually(
                () -> assertThat(stays.values().stream().filter(Stay::succeeded).map(Stay::pod))
                        .as("each pod succeeds once")
                        .containsExactlyInAnyOrderElementsOf(pods));
        assertThat(misdeeds).isEmpty();
        for (Stay bind : stays.values()) {
            assertThat(stays.values().stream()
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

package io.merapi.e2e.differential;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.host.Await;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Records the nodes that kube-scheduler finds feasible for each pod. It is a scheduler extender, so it is sent the
 * nodes that passed all filters, and it rejects them all. Nothing is bound or reserved, so Merapi can then be given the
 * very same pods.
 */
final class FeasibleNodesRecorder {
    /** The feasible nodes, and the message that kube-scheduler wrote to the pod's condition. */
    record FeasibleNodes(List<String> nodes, String message) {}

    private final SandboxDir dir;
    private final CaseApiClient api;
    private final Map<String, List<String>> feasibleNodesByPod = new ConcurrentHashMap<>();
    private final HttpServer extender;

    /** Starts the extender's HTTP server, which stops when {@code vertx} is closed. */
    FeasibleNodesRecorder(Vertx vertx, SandboxDir dir, CaseApiClient api) {
        this.dir = dir;
        this.api = api;
        this.extender = vertx.createHttpServer()
                .requestHandler(request -> request.bodyHandler(body -> {
                    JsonNode question = read(body.getBytes());
                    feasibleNodesByPod.put(
                            CaseBuilder.nameOf(question.get("Pod")),
                            question.get("NodeNames")
                                    .valueStream()
                                    .map(JsonNode::asText)
                                    .sorted()
                                    .toList());
                    request.response().end("{\"NodeNames\": []}");
                }))
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join();
    }

    /**
     * Returns the result for every unbound pod, by name. It starts a new kube-scheduler, which syncs its caches before
     * it schedules.
     */
    Map<String, FeasibleNodes> recordAll(String featureGates) throws IOException {
        // PostFilter is disabled because it might preempt pods or deallocate claims.
        try (var scheduler = new KubeSchedulerProcess(
                dir, featureGates, """
            profiles:
            - {schedulerName: volcano, plugins: {postFilter: {disabled: [{name: '*'}]}}}
            - {schedulerName: %s, plugins: {postFilter: {disabled: [{name: '*'}]}}}
            extenders: [{urlPrefix: 'http://127.0.0.1:%d', filterVerb: filter, nodeCacheCapable: true, httpTimeout: 1m}]
            """.formatted(GeneratedCase.VARIANT_SCHEDULER, extender.actualPort()))) {
            Await.isTrueWithin(Cluster.TIMEOUT, CaseApiClient.POLL_INTERVAL, () -> {
                scheduler.assertAlive();
                return api.unboundPods().stream().allMatch(FeasibleNodesRecorder::wasFiltered);
            });
        }
        List<JsonNode> pods = api.unboundPods();
        assertThat(pods.stream()
                        .filter(pod -> !wasFiltered(pod))
                        .map(pod -> CaseBuilder.nameOf(pod) + ": " + PodSchedulingStatus.of(pod)))
                .as("pods that kube-scheduler did not rule on")
                .isEmpty();
        return pods.stream()
                .collect(Collectors.toMap(
                        CaseBuilder::nameOf,
                        pod -> new FeasibleNodes(
                                feasibleNodesByPod.getOrDefault(CaseBuilder.nameOf(pod), List.of()),
                                PodSchedulingStatus.of(pod).message())));
    }

    /** After an internal error the reason is SchedulerError, and kube-scheduler retries the pod. */
    private static boolean wasFiltered(JsonNode pod) {
        return PodSchedulingStatus.of(pod).reason().equals("Unschedulable");
    }

    private static JsonNode read(byte[] json) {
        try {
            return Json.MAPPER.readTree(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

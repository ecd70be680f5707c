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
 * Learns every node that kube-scheduler would accept for a pod. As its extender, it is shown the nodes that passed all filters,
 * and it refuses them. So nothing is bound or reserved, and Merapi can then be given the very same pod.
 */
final class FeasibleNodesRecorder {
    /** The message is the one that kube-scheduler left on the pod. */
    record FeasibleNodes(List<String> nodes, String message) {}

    private final SandboxDir dir;
    private final CaseApiClient api;
    private final Map<String, List<String>> feasibleNodesByPod = new ConcurrentHashMap<>();
    private final HttpServer extender;

    /** The extender ends with {@code vertx}. */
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

    /** Rules on every unbound pod, by name. A scheduler that has just started has listed everything before it decides. */
    Map<String, FeasibleNodes> recordAll() throws IOException {
        // After a refusal, postFilter might preempt pods or free claims.
        try (var scheduler =
                new KubeSchedulerProcess(dir, """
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

    /** After an error, the reason is another, and it tries again. */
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

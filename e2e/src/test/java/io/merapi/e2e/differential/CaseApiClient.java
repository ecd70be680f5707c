package io.merapi.e2e.differential;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.sandbox.host.Await;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Creates, lists and deletes the objects of cases in the API server. */
final class CaseApiClient implements AutoCloseable {
    static final Duration POLL_INTERVAL = Duration.ofMillis(300);

    private static final String STRICT = "?fieldValidation=Strict";
    private static final int WRITERS = 16;

    private final ApiServerClient server;
    private final Map<ObjectKind, Long> lastWrittenVersions = new ConcurrentHashMap<>();
    private final Set<String> collections = ConcurrentHashMap.newKeySet();

    CaseApiClient(Vertx vertx, Sandbox sandbox) {
        server = new ApiServerClient(vertx, KubeconfigFile.read(sandbox.dir().kubeconfig()), "merapi-differential");
    }

    /**
     * Creates the objects. Returns once kube-controller-manager has bound and generated the claims, and the API
     * server's watch cache has every write.
     */
    void install(List<ObjectNode> objects) {
        Map<Boolean, List<ObjectNode>> later = objects.stream()
                .collect(Collectors.partitioningBy(object ->
                        ObjectKind.of(object) == ObjectKind.POD || ObjectKind.of(object) == ObjectKind.VOLUME_CLAIM));
        inParallel(later.get(false), this::create);
        // Volumes go first: the PV controller waits 15 seconds before it retries a claim whose volume it has not seen.
        await(
                "volumes to be available",
                () -> list(ObjectKind.VOLUME, CaseBuilder.CASE).stream()
                        .noneMatch(volume -> phase(volume).equals("Pending")));
        inParallel(later.get(true), this::create);
        awaitBindings();
        await("claims to be made from templates", this::allTemplateClaimsExist);
        lastWrittenVersions.keySet().forEach(kind -> list(kind, "no-object-has-this"));
    }

    /**
     * After a conflict, the PV controller retries a binding only after 15 seconds or when the claim changes. So claims
     * that make no progress are touched.
     */
    private void awaitBindings() {
        var before = new AtomicReference<List<JsonNode>>(List.of());
        await("claims to be bound", () -> {
            Map<String, JsonNode> volumes = byName(ObjectKind.VOLUME, CaseBuilder.CASE);
            List<JsonNode> waiting = list(ObjectKind.VOLUME_CLAIM, CaseBuilder.CASE).stream()
                    .filter(claim -> claim.get("spec").has("volumeName"))
                    .filter(claim -> !isBound(claim)
                            || !isBound(volumes.get(claim.at("/spec/volumeName").asText())))
                    .toList();
            if (waiting.equals(before.getAndSet(waiting))) {
                inParallel(waiting, this::touch);
            }
            return waiting.isEmpty();
        });
    }

    private void touch(JsonNode claim) {
        Map<String, JsonNode> mark = Map.of("touched", claim.at("/metadata/resourceVersion"));
        write(
                ObjectKind.VOLUME_CLAIM,
                Request.mergePatch(
                        ObjectKind.VOLUME_CLAIM.collectionPath(
                                        claim.at("/metadata/namespace").asText()) + "/" + CaseBuilder.nameOf(claim),
                        Map.of("metadata", Map.of("annotations", mark))));
    }

    private boolean allTemplateClaimsExist() {
        Set<String> volumeClaims =
                byName(ObjectKind.VOLUME_CLAIM, CaseBuilder.CASE).keySet();
        Set<String> deviceClaims =
                byName(ObjectKind.DEVICE_CLAIM, CaseBuilder.CASE).keySet();
        return unboundPods().stream().allMatch(pod -> hasItsClaims(pod, volumeClaims, deviceClaims));
    }

    private static boolean isBound(JsonNode object) {
        return phase(object).equals("Bound");
    }

    private static boolean hasItsClaims(JsonNode pod, Set<String> volumeClaims, Set<String> deviceClaims) {
        List<String> made = pod.at("/status/resourceClaimStatuses").findValuesAsText("resourceClaimName");
        return made.size()
                        == pod.at("/spec/resourceClaims")
                                .findValues("resourceClaimTemplateName")
                                .size()
                && deviceClaims.containsAll(made)
                && pod.at("/spec/volumes").findParents("ephemeral").stream()
                        .allMatch(volume -> volumeClaims.contains(CaseBuilder.nameOf(pod) + "-"
                                + volume.get("name").asText()));
    }

    /**
     * Creates the object and writes its status. An object with deletionGracePeriodSeconds is then deleted, which leaves
     * it terminating.
     */
    void create(ObjectNode object) {
        ObjectKind kind = ObjectKind.of(object);
        String collection = kind.collectionPath(object.at("/metadata/namespace").asText());
        String path = collection + "/" + CaseBuilder.nameOf(object);
        collections.add(collection);
        write(kind, Request.post(collection + STRICT, object));
        if (kind == ObjectKind.NODE) {
            // The API server taints every new node as not ready.
            write(kind, Request.mergePatch(path, Map.of("spec", object.get("spec"))));
        } else if (object.has("status")) {
            write(kind, Request.mergePatch(path + "/status" + STRICT, Map.of("status", object.get("status"))));
        }
        JsonNode grace = object.at("/metadata/deletionGracePeriodSeconds");
        if (grace.isNumber()) {
            write(kind, delete(path + "?gracePeriodSeconds=" + grace));
        }
    }

    List<JsonNode> unboundPods() {
        return list(ObjectKind.POD, CaseBuilder.CASE + "&fieldSelector=spec.nodeName%3D");
    }

    Map<String, JsonNode> byName(ObjectKind kind, String selector) {
        return list(kind, selector).stream().collect(Collectors.toMap(CaseBuilder::nameOf, object -> object));
    }

    /** Lists from the API server's watch cache, at a version no older than our last write of that kind. */
    List<JsonNode> list(ObjectKind kind, String selector) {
        String path = "%s?resourceVersionMatch=NotOlderThan&resourceVersion=%d&labelSelector=%s"
                .formatted(kind.collectionPath(""), lastWrittenVersions.getOrDefault(kind, 0L), selector);
        return send(Request.get(path))
                .as(JsonNode.class)
                .path("items")
                .valueStream()
                .toList();
    }

    /** Deletes the objects of all cases, without waiting for their finalizers. */
    void clear() {
        inParallel(
                List.copyOf(collections),
                collection -> send(delete(collection + "?gracePeriodSeconds=0&labelSelector=" + CaseBuilder.CASE)));
    }

    private void write(ObjectKind kind, Request request) {
        lastWrittenVersions.merge(kind, Long.parseLong(send(request).version()), Math::max);
    }

    private static Request delete(String path) {
        return new Request("DELETE", path, Request.JSON, "", Request.JSON);
    }

    private Reply send(Request request) {
        Reply reply = server.send(request, Await.STARTUP_TIMEOUT).join();
        if (!reply.ok()) {
            throw new AssertionError(
                    "%s %s: %s\n%s".formatted(request.method(), request.path(), reply, request.body()));
        }
        return reply;
    }

    private static String phase(JsonNode object) {
        return object.at("/status/phase").asText();
    }

    private static void await(String expectation, Callable<Boolean> condition) {
        assertThat(Await.isTrueWithin(Cluster.TIMEOUT, POLL_INTERVAL, condition))
                .withFailMessage("waited in vain for %s", expectation)
                .isTrue();
    }

    private static <T> void inParallel(List<T> items, Consumer<T> action) {
        try (ExecutorService writers = Executors.newFixedThreadPool(WRITERS)) {
            CompletableFuture.allOf(items.stream()
                            .map(item -> CompletableFuture.runAsync(() -> action.accept(item), writers))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        }
    }

    @Override
    public void close() {
        try {
            clear();
            await(
                    "the cases' objects to be gone",
                    () -> Arrays.stream(ObjectKind.values())
                            .allMatch(kind -> list(kind, CaseBuilder.CASE).isEmpty()));
        } finally {
            server.close();
        }
    }
}

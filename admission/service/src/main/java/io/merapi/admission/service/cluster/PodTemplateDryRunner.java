package io.merapi.admission.service.cluster;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.merapi.admission.core.job.PodTemplateDryRunResult;
import io.merapi.admission.service.config.AdmissionConfig;
import io.merapi.api.Json;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Request;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Singleton;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/** Validates pod templates by dry runs against the API server, and caches the results by a hash of the template. */
@Singleton
final class PodTemplateDryRunner {
    /** The limit is per review, so that a small job never waits behind the 1,000 templates of another. */
    private static final int MAX_CALLS_IN_FLIGHT = 8;

    private static final int MAX_CACHED_RESULTS = 10_000;
    /** Results expire, because a Kubernetes upgrade can change them. */
    private static final Duration RESULT_TTL = Duration.ofMinutes(10);

    private final ApiServerClient server;
    private final MeterRegistry metrics;
    private final String path;
    private final Duration callDeadline;
    private final AsyncCache<String, PodTemplateDryRunResult> results = Caffeine.newBuilder()
            .maximumSize(MAX_CACHED_RESULTS)
            .expireAfterWrite(RESULT_TTL)
            .executor(Runnable::run)
            .buildAsync();

    PodTemplateDryRunner(ApiServerClient server, AdmissionConfig config, MeterRegistry metrics) {
        this.server = server;
        this.metrics = metrics;
        this.path = ApiPath.of(PodTemplate.class, config.namespace()) + "?dryRun=All&fieldValidation=";
        this.callDeadline = config.reviewDeadline();
    }

    /** Returns the results that were cached or that arrived before the deadline. */
    Map<ObjectNode, PodTemplateDryRunResult> dryRunAll(Set<ObjectNode> templates, ReviewDeadline deadline) {
        var inFlight = new Semaphore(MAX_CALLS_IN_FLIGHT);
        var pending = new HashMap<ObjectNode, CompletableFuture<PodTemplateDryRunResult>>();
        for (ObjectNode template : templates) {
            String key = digest(template);
            CompletableFuture<PodTemplateDryRunResult> known = results.getIfPresent(key);
            if (known != null) {
                pending.put(template, known);
            } else if (deadline.acquire(inFlight)) {
                pending.put(template, dryRunOnce(key, template).whenComplete((_, _) -> inFlight.release()));
            }
        }
        var completed = new HashMap<ObjectNode, PodTemplateDryRunResult>();
        pending.forEach(
                (template, dryRun) -> deadline.await(dryRun).ifPresent(found -> completed.put(template, found)));
        return completed;
    }

    private CompletableFuture<PodTemplateDryRunResult> dryRunOnce(String key, ObjectNode template) {
        CompletableFuture<PodTemplateDryRunResult> shared = results.get(
                key,
                (_, _) -> dryRun(template, "Strict")
                        .thenCompose(strict -> strict.unknownFields().isEmpty()
                                ? CompletableFuture.completedFuture(strict)
                                : dryRun(template, "Ignore").thenApply(strict::withLenientResult)));
        return shared.thenApply(dryRun -> {
            if (!dryRun.isCacheable()) {
                results.asMap().remove(key, shared);
            }
            return dryRun;
        });
    }

    private CompletableFuture<PodTemplateDryRunResult> dryRun(ObjectNode template, String fieldValidation) {
        return server.send(
                        Request.post(path + fieldValidation, PodTemplateDryRunResult.requestBody(template))
                                .withFullReply(),
                        callDeadline)
                .thenApply(reply -> {
                    metrics.counter("merapi.admission.template.dry.runs", "code", Integer.toString(reply.status()))
                            .increment();
                    return PodTemplateDryRunResult.parseResponse(reply.status(), reply.body());
                });
    }

    private static String digest(ObjectNode template) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(Json.bytes(template)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}

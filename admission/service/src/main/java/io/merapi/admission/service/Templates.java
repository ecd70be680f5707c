package io.merapi.admission.service;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.merapi.admission.core.job.TemplateVerdict;
import io.merapi.api.Json;
import io.merapi.client.ApiPath;
import io.merapi.client.ApiServer;
import io.merapi.client.Request;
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

/** Has the API server judge pod templates by dry runs, and remembers its verdicts by content. */
@Singleton
final class Templates {
    /** For each review, so that a small job never waits behind the thousand templates of another. */
    private static final int CALLS_IN_FLIGHT = 8;

    private static final int VERDICTS_KEPT = 10_000;
    /** An upgrade of Kubernetes can change a verdict. */
    private static final Duration VERDICT_LIFETIME = Duration.ofMinutes(10);

    private final ApiServer server;
    private final MeterRegistry metrics;
    private final String path;
    private final Duration callDeadline;
    private final AsyncCache<String, TemplateVerdict> verdicts = Caffeine.newBuilder()
            .maximumSize(VERDICTS_KEPT)
            .expireAfterWrite(VERDICT_LIFETIME)
            .executor(Runnable::run)
            .buildAsync();

    Templates(ApiServer server, AdmissionConfig config, MeterRegistry metrics) {
        this.server = server;
        this.metrics = metrics;
        this.path = ApiPath.of(PodTemplate.class, config.namespace()) + "?dryRun=All&fieldValidation=";
        this.callDeadline = config.reviewDeadline();
    }

    /** The verdicts that were known, or that came in time. */
    Map<ObjectNode, TemplateVerdict> judge(Set<ObjectNode> templates, Deadline deadline) {
        var window = new Semaphore(CALLS_IN_FLIGHT);
        var asked = new HashMap<ObjectNode, CompletableFuture<TemplateVerdict>>();
        for (ObjectNode template : templates) {
            String key = digest(template);
            CompletableFuture<TemplateVerdict> known = verdicts.getIfPresent(key);
            if (known != null) {
                asked.put(template, known);
            } else if (deadline.acquire(window)) {
                asked.put(template, ask(key, template).whenComplete((_, _) -> window.release()));
            }
        }
        var answered = new HashMap<ObjectNode, TemplateVerdict>();
        asked.forEach((template, verdict) -> deadline.await(verdict).ifPresent(found -> answered.put(template, found)));
        return answered;
    }

    private CompletableFuture<TemplateVerdict> ask(String key, ObjectNode template) {
        CompletableFuture<TemplateVerdict> shared = verdicts.get(
                key,
                (_, _) -> dryRun(template, "Strict")
                        .thenCompose(strict -> strict.unknownFields().isEmpty()
                                ? CompletableFuture.completedFuture(strict)
                                : dryRun(template, "Ignore").thenApply(strict::then)));
        return shared.thenApply(verdict -> {
            if (!verdict.isWorthKeeping()) {
                verdicts.asMap().remove(key, shared);
            }
            return verdict;
        });
    }

    private CompletableFuture<TemplateVerdict> dryRun(ObjectNode template, String fieldValidation) {
        return server.send(
                        Request.post(path + fieldValidation, TemplateVerdict.question(template))
                                .wholeReply(),
                        callDeadline)
                .thenApply(reply -> {
                    metrics.counter("merapi.admission.template.dry.runs", "code", Integer.toString(reply.status()))
                            .increment();
                    return TemplateVerdict.read(reply.status(), reply.body());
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

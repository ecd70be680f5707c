package io.merapi.admission.service.http;

import static java.util.Objects.requireNonNullElse;

import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.MalformedReviewException;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.webhook.ReviewLogEntry;
import io.merapi.admission.core.webhook.Webhook;
import io.merapi.admission.core.webhook.WebhookDispatcher;
import io.merapi.admission.service.cluster.ClusterReaderFactory;
import io.merapi.admission.service.cluster.ReviewDeadline;
import io.merapi.admission.service.config.AdmissionConfig;
import io.merapi.api.Json;
import io.merapi.client.runtime.ObjectLog;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.smallrye.common.annotation.RunOnVirtualThread;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.MediaType;
import jakarta.ws.rs.core.Response;
import jakarta.ws.rs.core.Response.Status;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Semaphore;
import java.util.stream.LongStream;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The HTTP endpoint of all webhooks. */
@Path("/{resource}/{step}")
public final class WebhookResource {
    private static final Logger LOG = LoggerFactory.getLogger(WebhookResource.class);
    private static final int MAX_BODY_BYTES = 3 * 1024 * 1024;

    /**
     * Bounds the large bodies that are validated at once. A body can take 200 times its size in heap, until it reaches
     * the limit on JSON tokens at about 1 MiB.
     */
    private static final int BYTES_AT_ONCE = 1024 * 1024;

    /** Only large bodies wait for this, so they never delay small ones. */
    private static final Semaphore LARGE_BODIES = new Semaphore(BYTES_AT_ONCE, true);

    private static final Duration[] BUCKETS = LongStream.of(1, 5, 25, 100, 500, 2_500, 10_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private final AdmissionSettings settings;
    private final Duration reviewTimeout;
    private final ClusterReaderFactory clusterReaders;
    private final RequestMemoryLimiter memoryLimiter;
    private final MeterRegistry metrics;

    WebhookResource(
            AdmissionSettings settings,
            AdmissionConfig config,
            ClusterReaderFactory clusterReaders,
            RequestMemoryLimiter memoryLimiter,
            MeterRegistry metrics) {
        this.settings = settings;
        this.reviewTimeout = config.reviewDeadline();
        this.clusterReaders = clusterReaders;
        this.memoryLimiter = memoryLimiter;
        this.metrics = metrics;
    }

    @POST
    @RunOnVirtualThread
    public Response review(
            @RestPath String resource, @RestPath String step, HttpServerRequest request, byte @Nullable [] body) {
        Webhook webhook = Webhook.at("/" + resource + "/" + step).orElse(null);
        if (webhook == null) {
            return error(Status.NOT_FOUND, "there is no webhook at this path");
        }
        // The plain port is for probes and metrics.
        if (!request.isSSL()) {
            return error(Status.FORBIDDEN, "webhooks are served over TLS only");
        }
        // Checked here because @Consumes needs the Quarkus JSON extension, which would double the native build time.
        if (!requireNonNullElse(request.getHeader("Content-Type"), "")
                .toLowerCase(Locale.ROOT)
                .startsWith(MediaType.APPLICATION_JSON)) {
            return error(Status.UNSUPPORTED_MEDIA_TYPE, "the Content-Type must be application/json");
        }
        if (body != null && body.length > MAX_BODY_BYTES) {
            return error(Status.REQUEST_ENTITY_TOO_LARGE, "a request may have at most 3 MiB");
        }
        byte[] bytes = body == null ? new byte[0] : body;
        // This copy of the body is counted separately, because it outlives the HTTP exchange if the client disconnects.
        Runnable release = memoryLimiter.tryAcquire(bytes.length).orElse(null);
        if (release == null) {
            return error(Status.TOO_MANY_REQUESTS, RequestMemoryLimiter.OVERLOADED_MESSAGE);
        }
        try {
            return replyWithinMemoryLimit(webhook, bytes);
        } finally {
            release.run();
        }
    }

    private Response replyWithinMemoryLimit(Webhook webhook, byte[] bytes) {
        ReviewDeadline deadline = ReviewDeadline.after(reviewTimeout);
        if (bytes.length <= RequestMemoryLimiter.SMALL_BODY_BYTES) {
            return reply(webhook, bytes, deadline);
        }
        int share = Math.min(bytes.length, BYTES_AT_ONCE);
        if (!deadline.acquire(LARGE_BODIES, share)) {
            return error(Status.TOO_MANY_REQUESTS, RequestMemoryLimiter.OVERLOADED_MESSAGE);
        }
        try {
            return reply(webhook, bytes, deadline);
        } finally {
            LARGE_BODIES.release(share);
        }
    }

    private Response reply(Webhook webhook, byte[] body, ReviewDeadline deadline) {
        Timer.Sample started = Timer.start(metrics);
        try {
            AdmissionRequest request = AdmissionRequest.parse(body, webhook.kind);
            AdmissionResponse response = respond(webhook, request, deadline);
            if (!request.uid().equals(WebhookWarmUp.UID)) {
                started.stop(timer(
                        webhook, request.operation().name(), response.result().allowed() ? "allowed" : "refused"));
                log(new ReviewLogEntry(webhook, request, response.result()));
            }
            return ok(response, request.uid());
        } catch (MalformedReviewException e) {
            started.stop(timer(webhook, "none", "malformed"));
            if (e instanceof MalformedReviewException.TooComplex complex) {
                AdmissionResponse response = webhook.responseOnFailure(MessageText.reason(e));
                log(new ReviewLogEntry(webhook, null, response.result()));
                return ok(response, complex.uid());
            }
            return error(Status.BAD_REQUEST, MessageText.reason(e));
        }
    }

    private static void log(ReviewLogEntry entry) {
        ObjectLog log = ObjectLog.of(LOG, entry.webhook().kind);
        if (!entry.isRoutine()) {
            log.info(entry.object(), entry.text());
        } else if (log.isDebugEnabled()) {
            log.debug(entry.object(), entry.text());
        }
    }

    private static Response ok(AdmissionResponse response, String uid) {
        return Response.ok(Json.bytes(response.toAdmissionReview(uid)), MediaType.APPLICATION_JSON)
                .build();
    }

    private AdmissionResponse respond(Webhook webhook, AdmissionRequest request, ReviewDeadline deadline) {
        try {
            return new WebhookDispatcher(settings, clusterReaders.create(deadline)).respond(webhook, request);
        } catch (RuntimeException e) {
            LOG.error("{} failed on review {}", webhook.path, MessageText.quote(request.uid()), e);
            return webhook.responseOnFailure(MessageText.reason(e));
        }
    }

    private Timer timer(Webhook webhook, String operation, String outcome) {
        return Timer.builder("merapi.admission.review")
                .description("Time to answer an admission review")
                .tags("path", webhook.path, "operation", operation, "outcome", outcome)
                .serviceLevelObjectives(BUCKETS)
                .register(metrics);
    }

    private static Response error(Status status, String message) {
        return Response.status(status)
                .type(MediaType.TEXT_PLAIN)
                .entity(message + "\n")
                .build();
    }
}

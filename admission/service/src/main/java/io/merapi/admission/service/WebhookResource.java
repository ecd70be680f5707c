package io.merapi.admission.service;

import static java.util.Objects.requireNonNullElse;

import io.merapi.admission.core.Settings;
import io.merapi.admission.core.review.Answer;
import io.merapi.admission.core.review.MalformedReview;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.review.Words;
import io.merapi.admission.core.webhook.Hook;
import io.merapi.admission.core.webhook.Reviewer;
import io.merapi.api.Json;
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

/** The HTTP face of the webhooks. */
@Path("/{resource}/{step}")
public final class WebhookResource {
    private static final Logger LOG = LoggerFactory.getLogger(WebhookResource.class);
    private static final int MAX_BODY_BYTES = 3 * 1024 * 1024;

    /** Judging a body can take 200 times its bytes in heap, until the limit on its tokens is reached at about this size. */
    private static final int BYTES_AT_ONCE = 1024 * 1024;

    /** Large bodies take turns. Small ones never wait for them. */
    private static final Semaphore LARGE_BODIES = new Semaphore(BYTES_AT_ONCE, true);

    private static final Duration[] BUCKETS = LongStream.of(1, 5, 25, 100, 500, 2_500, 10_000)
            .mapToObj(Duration::ofMillis)
            .toArray(Duration[]::new);

    private final Settings settings;
    private final Duration timeAllowed;
    private final LiveCluster cluster;
    private final Intake intake;
    private final MeterRegistry metrics;

    WebhookResource(
            Settings settings, AdmissionConfig config, LiveCluster cluster, Intake intake, MeterRegistry metrics) {
        this.settings = settings;
        this.timeAllowed = config.reviewDeadline();
        this.cluster = cluster;
        this.intake = intake;
        this.metrics = metrics;
    }

    @POST
    @RunOnVirtualThread
    public Response review(
            @RestPath String resource, @RestPath String step, HttpServerRequest request, byte @Nullable [] body) {
        Hook hook = Hook.at("/" + resource + "/" + step).orElse(null);
        if (hook == null) {
            return error(Status.NOT_FOUND, "there is no webhook at this path");
        }
        // The plain port is for probes and metrics.
        if (!request.isSSL()) {
            return error(Status.FORBIDDEN, "webhooks are served over TLS only");
        }
        // Not by annotation, for which Quarkus wants its JSON extension; that would double the native build.
        if (!requireNonNullElse(request.getHeader("Content-Type"), "")
                .toLowerCase(Locale.ROOT)
                .startsWith(MediaType.APPLICATION_JSON)) {
            return error(Status.UNSUPPORTED_MEDIA_TYPE, "the Content-Type must be application/json");
        }
        if (body != null && body.length > MAX_BODY_BYTES) {
            return error(Status.REQUEST_ENTITY_TOO_LARGE, "a request may have at most 3 MiB");
        }
        byte[] bytes = body == null ? new byte[0] : body;
        // This copy counts by itself, since it outlives the exchange if its sender hangs up.
        Runnable release = intake.claim(bytes.length).orElse(null);
        if (release == null) {
            return error(Status.TOO_MANY_REQUESTS, Intake.FULL);
        }
        try {
            return replyInTurn(hook, bytes);
        } finally {
            release.run();
        }
    }

    private Response replyInTurn(Hook hook, byte[] bytes) {
        Deadline deadline = Deadline.after(timeAllowed);
        if (bytes.length <= Intake.SMALL_BODY_BYTES) {
            return reply(hook, bytes, deadline);
        }
        int share = Math.min(bytes.length, BYTES_AT_ONCE);
        if (!deadline.acquire(LARGE_BODIES, share)) {
            return error(Status.TOO_MANY_REQUESTS, Intake.FULL);
        }
        try {
            return reply(hook, bytes, deadline);
        } finally {
            LARGE_BODIES.release(share);
        }
    }

    private Response reply(Hook hook, byte[] body, Deadline deadline) {
        Timer.Sample started = Timer.start(metrics);
        try {
            Review review = Review.parse(body, hook.kind);
            Answer answer = answer(hook, review, deadline);
            if (!review.uid().equals(WarmUp.UID)) {
                started.stop(
                        timer(hook, review.operation().name(), answer.findings().allowed() ? "allowed" : "refused"));
            }
            return ok(answer, review.uid());
        } catch (MalformedReview e) {
            started.stop(timer(hook, "none", "malformed"));
            return e instanceof MalformedReview.TooComplex complex
                    ? ok(hook.unjudged(Words.reason(e)), complex.uid())
                    : error(Status.BAD_REQUEST, Words.reason(e));
        }
    }

    private static Response ok(Answer answer, String uid) {
        return Response.ok(Json.bytes(answer.toReview(uid)), MediaType.APPLICATION_JSON)
                .build();
    }

    private Answer answer(Hook hook, Review review, Deadline deadline) {
        try {
            return new Reviewer(settings, cluster.until(deadline)).answer(hook, review);
        } catch (RuntimeException e) {
            LOG.error("{} failed on review {}", hook.path, Words.quote(review.uid()), e);
            return hook.unjudged(Words.reason(e));
        }
    }

    private Timer timer(Hook hook, String operation, String outcome) {
        return Timer.builder("merapi.admission.review")
                .description("Time to answer an admission review")
                .tags("path", hook.path, "operation", operation, "outcome", outcome)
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

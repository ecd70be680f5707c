package io.merapi.admission.service.http;

import io.quarkus.vertx.http.runtime.filters.Filters;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Optional;
import java.util.concurrent.Semaphore;

/** Bounds the total size of the request bodies in memory, and answers HTTP 429 beyond it. */
@Singleton
final class RequestMemoryLimiter {
    static final int SMALL_BODY_BYTES = 32 * 1024;
    static final String OVERLOADED_MESSAGE = "too much is being judged at once; try again";

    /** Each request counts for at least this much, to cover what it costs besides its body. */
    private static final int MIN_BYTES = 8 * 1024;

    /** Equal to quarkus.http.limits.max-body-size, beyond which Quarkus reads no more. */
    private static final int MAX_BYTES = 8 * 1024 * 1024;

    /** Small and large bodies have separate budgets, so that a flood of large ones cannot block ordinary requests. */
    private final Semaphore small = new Semaphore(32 * 1024 * 1024);

    private final Semaphore large = new Semaphore(64 * 1024 * 1024);

    /** Returns the action that releases the bytes, or nothing if the budget is used up. */
    Optional<Runnable> tryAcquire(long bytes) {
        Semaphore budget = bytes <= SMALL_BODY_BYTES ? small : large;
        int share = Math.clamp(bytes, MIN_BYTES, MAX_BYTES);
        return budget.tryAcquire(share) ? Optional.of(() -> budget.release(share)) : Optional.empty();
    }

    void install(@Observes Filters filters) {
        filters.register(this::limit, 1);
    }

    /** Runs before the body is read, and so goes by the Content-Length header. */
    private void limit(RoutingContext exchange) {
        HttpServerRequest request = exchange.request();
        if (!request.method().equals(HttpMethod.POST)) {
            exchange.next();
            return;
        }
        String length = request.getHeader("Content-Length");
        tryAcquire(length != null && length.matches("\\d{1,18}") ? Long.parseLong(length) : MAX_BYTES)
                .ifPresentOrElse(
                        release -> {
                            exchange.addEndHandler(_ -> release.run());
                            exchange.next();
                        },
                        () -> {
                            // Read and discard the body, or a client that is still sending it may miss the response.
                            request.resume();
                            exchange.response()
                                    .setStatusCode(429)
                                    .putHeader("Content-Type", "text/plain")
                                    .end(OVERLOADED_MESSAGE + "\n");
                        });
    }
}

package io.merapi.admission.service.http;

import io.quarkus.vertx.http.runtime.filters.Filters;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Optional;
import java.util.concurrent.Semaphore;

/** Bounds the bytes of all the bodies that are in memory, however many are sent at once. */
@Singleton
final class RequestMemoryLimiter {
    static final int SMALL_BODY_BYTES = 32 * 1024;
    static final String OVERLOADED_MESSAGE = "too much is being judged at once; try again";

    /** What a request costs beside its body. */
    private static final int MIN_BYTES = 8 * 1024;

    /** Quarkus cuts a body off here: quarkus.http.limits.max-body-size. */
    private static final int MAX_BYTES = 8 * 1024 * 1024;

    /** Apart, so that no flood of large bodies keeps an ordinary one out. */
    private final Semaphore small = new Semaphore(32 * 1024 * 1024);

    private final Semaphore large = new Semaphore(64 * 1024 * 1024);

    /** Returns what gives the room back, or nothing if there is none. */
    Optional<Runnable> tryAcquire(long bytes) {
        Semaphore capacity = bytes <= SMALL_BODY_BYTES ? small : large;
        int share = Math.clamp(bytes, MIN_BYTES, MAX_BYTES);
        return capacity.tryAcquire(share) ? Optional.of(() -> capacity.release(share)) : Optional.empty();
    }

    void install(@Observes Filters filters) {
        filters.register(this::limit, 1);
    }

    /** Before the body is read, and by the length that it declares. */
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
                            // The body is dropped as it comes, so that its sender gets to hear the answer.
                            request.resume();
                            exchange.response()
                                    .setStatusCode(429)
                                    .putHeader("Content-Type", "text/plain")
                                    .end(OVERLOADED_MESSAGE + "\n");
                        });
    }
}

package io.merapi.client.transport;

import io.fabric8.kubernetes.client.Config;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Supplies the bearer token. It reads the token again each minute and after a 401, because the kubelet rotates it. */
final class BearerTokenSource {
    private static final long LIFETIME_NANOS = TimeUnit.MINUTES.toNanos(1);

    private Config config;
    private long readAt = System.nanoTime();

    BearerTokenSource(Config config) {
        this.config = config;
    }

    synchronized @Nullable String token() {
        if (System.nanoTime() - readAt >= LIFETIME_NANOS) {
            readAt = System.nanoTime();
            config = config.refresh();
        }
        return config.getOauthToken() != null ? config.getOauthToken() : config.getAutoOAuthToken();
    }

    synchronized void expire() {
        readAt = System.nanoTime() - LIFETIME_NANOS;
    }
}

package io.merapi.admission.service.certificates;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.vertx.http.HttpServerOptionsCustomizer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.KeyCertOptions;
import jakarta.inject.Singleton;
import java.net.Socket;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds the certificate that the HTTPS port serves. Each handshake looks it up, so a change needs no restart and breaks
 * no connection.
 */
@Singleton
public final class ReloadableKeyStore implements HttpServerOptionsCustomizer {
    private static final Logger LOG = LoggerFactory.getLogger(ReloadableKeyStore.class);

    private record KeyEntry(String alias, PrivateKey key, List<X509Certificate> chain) {
        Instant expiry() {
            return chain.getFirst().getNotAfter().toInstant();
        }
    }

    private final CompletableFuture<Void> firstCertificate = new CompletableFuture<>();
    private int changes;

    /** The newest certificate, then the previous one, which a handshake in progress may have chosen. */
    private volatile List<KeyEntry> entries = List.of();

    ReloadableKeyStore(MeterRegistry metrics) {
        Gauge.builder(
                        "merapi.admission.certificate.expiry.timestamp",
                        () -> newest().map(
                                        keyEntry -> (double) keyEntry.expiry().getEpochSecond())
                                .orElse(Double.NaN))
                .description("When the certificate that this replica serves expires")
                .baseUnit("seconds")
                .register(metrics);
    }

    @Override
    public void customizeHttpsServer(HttpServerOptions options) {
        options.setSsl(true).setKeyCertOptions(KeyCertOptions.wrap(new NewestKeyManager()));
    }

    synchronized void serve(PrivateKey key, List<X509Certificate> chain) {
        if (newest().filter(keyEntry -> keyEntry.chain().equals(chain)).isPresent()) {
            return;
        }
        var keyEntry = new KeyEntry(Integer.toString(++changes), key, chain);
        entries = Stream.concat(Stream.of(keyEntry), newest().stream()).toList();
        LOG.info(
                "Serving the certificate with the serial number {}, which expires at {}",
                chain.getFirst().getSerialNumber().toString(16),
                keyEntry.expiry());
        firstCertificate.complete(null);
    }

    /** Runs the task once there is a certificate. Until then every handshake fails. */
    public void afterFirstCertificate(Runnable task) {
        var _ = firstCertificate.thenRun(task);
    }

    private Optional<KeyEntry> newest() {
        return entries.stream().findFirst();
    }

    private final class NewestKeyManager extends X509ExtendedKeyManager {
        @Override
        public @Nullable String chooseEngineServerAlias(
                String keyType, Principal @Nullable [] issuers, @Nullable SSLEngine engine) {
            return newest().filter(keyEntry -> keyEntry.key().getAlgorithm().equals(keyType))
                    .map(KeyEntry::alias)
                    .orElse(null);
        }

        @Override
        public @Nullable String chooseServerAlias(
                String keyType, Principal @Nullable [] issuers, @Nullable Socket socket) {
            return chooseEngineServerAlias(keyType, issuers, null);
        }

        @Override
        public String[] getServerAliases(String keyType, Principal @Nullable [] issuers) {
            return Stream.ofNullable(chooseEngineServerAlias(keyType, issuers, null))
                    .toArray(String[]::new);
        }

        @Override
        public X509Certificate @Nullable [] getCertificateChain(String alias) {
            return findByAlias(alias)
                    .map(keyEntry -> keyEntry.chain().toArray(X509Certificate[]::new))
                    .orElse(null);
        }

        @Override
        public @Nullable PrivateKey getPrivateKey(String alias) {
            return findByAlias(alias).map(KeyEntry::key).orElse(null);
        }

        @Override
        public String[] getClientAliases(String keyType, Principal @Nullable [] issuers) {
            return new String[0];
        }

        @Override
        public @Nullable String chooseClientAlias(
                String[] keyTypes, Principal @Nullable [] issuers, @Nullable Socket socket) {
            return null;
        }

        private Optional<KeyEntry> findByAlias(String alias) {
            return entries.stream()
                    .filter(keyEntry -> keyEntry.alias().equals(alias))
                    .findFirst();
        }
    }
}

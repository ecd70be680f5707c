package io.merapi.admission.service.certificates;

import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.tls.CertificateIssuer;
import io.merapi.admission.core.tls.CertificateRotationPlanner;
import io.merapi.admission.core.tls.ServingCertificate;
import io.merapi.admission.core.tls.TlsWrite;
import io.merapi.api.Backoff;
import io.merapi.api.Times;
import io.merapi.client.transport.Reply;
import io.merapi.client.watch.Watch;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Issues and rotates the service's own certificate, by running the {@link CertificateRotationPlanner} in a loop on its
 * own thread.
 */
public final class SelfSignedCertificateSource implements CertificateSource {
    private static final Logger LOG = LoggerFactory.getLogger(SelfSignedCertificateSource.class);
    private static final Backoff RETRY = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(5));

    /**
     * Any repair takes fewer reconciles in a row. More mean that the writes fail or are being undone, so the loop backs
     * off.
     */
    private static final int RECONCILES_WITHOUT_BACKOFF = 5;

    private final TlsObjectsClient objects;
    private final ReloadableKeyStore keyStore;
    private final CertificateRotationPlanner planner;
    private final Semaphore watchEvents = new Semaphore(0);
    private final long started = System.nanoTime();
    private final List<Watch<?>> watches;
    private final Thread thread;
    private volatile boolean ready;
    private @Nullable String lastLogged;

    public SelfSignedCertificateSource(TlsObjectsClient objects, ReloadableKeyStore keyStore, Duration step) {
        this.objects = objects;
        this.keyStore = keyStore;
        this.planner =
                new CertificateRotationPlanner(new CertificateIssuer(SelfSignedCertificateSource::newKeys), step);
        this.watches = objects.watch(watchEvents::release);
        this.thread = Thread.ofPlatform().daemon().name("certificates").start(this::run);
    }

    private static KeyPair newKeys() {
        try {
            var generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(new ECGenParameterSpec("secp256r1"));
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("cannot make a key: " + e.getMessage(), e);
        }
    }

    private void run() {
        int reconcilesInARow = 0;
        try {
            while (!Thread.interrupted()) {
                watchEvents.drainPermits();
                Optional<Duration> pause = reconcile();
                reconcilesInARow = pause.isPresent() ? 0 : reconcilesInARow + 1;
                if (pause.isPresent()) {
                    var _ = watchEvents.tryAcquire(Times.nanos(pause.get()), TimeUnit.NANOSECONDS);
                } else if (reconcilesInARow > RECONCILES_WITHOUT_BACKOFF) {
                    Thread.sleep(RETRY.after(reconcilesInARow - RECONCILES_WITHOUT_BACKOFF));
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("The certificates are left to the other replicas");
        }
    }

    /** Returns how long to wait for a watch event, or nothing if the next reconcile is due at once. */
    private Optional<Duration> reconcile() {
        try {
            CertificateRotationPlanner.RotationPlan plan =
                    planner.plan(objects.read(), Instant.now(), Duration.ofNanos(System.nanoTime() - started));
            ServingCertificate certificate = plan.serve();
            if (certificate != null) {
                keyStore.serve(certificate.key(), List.of(certificate.certificate()));
            }
            if (plan.trusted()) {
                ready = true;
            }
            for (TlsWrite write : plan.writes()) {
                apply(write);
            }
            logProblemOnce(plan.problem());
            return plan.writes().isEmpty() ? Optional.of(plan.requeueAfter()) : Optional.empty();
        } catch (IOException | RuntimeException e) {
            logProblemOnce(MessageText.reason(e));
            return Optional.empty();
        }
    }

    private void apply(TlsWrite write) throws IOException {
        Reply reply = objects.write(write);
        if (reply.ok()) {
            LOG.info(
                    "{}",
                    switch (write) {
                        case TlsWrite.UpdateSecret update -> update.logMessage();
                        case TlsWrite.UpdateCaBundle update ->
                            "The caBundles of the " + update.observed().kind() + " "
                                    + update.observed().name() + " are brought up to date";
                    });
        } else if (!reply.conflict() && !reply.notFound()) {
            throw new IOException(reply.message());
        }
    }

    private void logProblemOnce(@Nullable String problem) {
        if (problem != null && !problem.equals(lastLogged)) {
            LOG.warn(
                    "Cannot keep the Secret {}/{} and the webhook configurations {} in order, and will keep trying: {}",
                    objects.namespace(),
                    TlsObjectsClient.SECRET,
                    TlsObjectsClient.CONFIGURATION,
                    problem);
        }
        lastLogged = problem;
    }

    @Override
    public boolean ready() {
        return ready;
    }

    @Override
    public void close() {
        watches.forEach(Watch::close);
        thread.interrupt();
    }
}

package io.merapi.admission.service;

import io.merapi.admission.core.review.Words;
import io.merapi.admission.core.tls.Generation;
import io.merapi.admission.core.tls.Issuer;
import io.merapi.admission.core.tls.Rotation;
import io.merapi.admission.core.tls.TlsWrite;
import io.merapi.api.Backoff;
import io.merapi.api.Times;
import io.merapi.client.Reply;
import io.merapi.client.Watch;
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

/** Carries out this replica's {@link Rotation}, on a thread of its own. */
final class OwnCertificates implements CertificateSource {
    private static final Logger LOG = LoggerFactory.getLogger(OwnCertificates.class);
    private static final Backoff RETRY = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(5));

    /** Any repair takes fewer. More mean that the writes fail, or that something undoes them. */
    private static final int ROUNDS_WITHOUT_PAUSE = 5;

    private final TlsObjects objects;
    private final ServedCertificate served;
    private final Rotation rotation;
    private final Semaphore news = new Semaphore(0);
    private final long started = System.nanoTime();
    private final List<Watch<?>> watches;
    private final Thread thread;
    private volatile boolean ready;
    private @Nullable String told;

    OwnCertificates(TlsObjects objects, ServedCertificate served, Duration step) {
        this.objects = objects;
        this.served = served;
        this.rotation = new Rotation(new Issuer(OwnCertificates::newKeys), step);
        this.watches = objects.watch(news::release);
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
        int restless = 0;
        try {
            while (!Thread.interrupted()) {
                news.drainPermits();
                Optional<Duration> pause = round();
                restless = pause.isPresent() ? 0 : restless + 1;
                if (pause.isPresent()) {
                    var _ = news.tryAcquire(Times.nanos(pause.get()), TimeUnit.NANOSECONDS);
                } else if (restless > ROUNDS_WITHOUT_PAUSE) {
                    Thread.sleep(RETRY.after(restless - ROUNDS_WITHOUT_PAUSE));
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("The certificates are left to the other replicas");
        }
    }

    /** Returns how long to wait for news, if there was nothing to write. */
    private Optional<Duration> round() {
        try {
            Rotation.Plan plan =
                    rotation.plan(objects.read(), Instant.now(), Duration.ofNanos(System.nanoTime() - started));
            Generation generation = plan.serve();
            if (generation != null) {
                served.serve(generation.key(), List.of(generation.certificate()));
            }
            if (plan.trusted()) {
                ready = true;
            }
            for (TlsWrite write : plan.writes()) {
                carryOut(write);
            }
            tell(plan.trouble());
            return plan.writes().isEmpty() ? Optional.of(plan.pause()) : Optional.empty();
        } catch (IOException | RuntimeException e) {
            tell(Words.reason(e));
            return Optional.empty();
        }
    }

    private void carryOut(TlsWrite write) throws IOException {
        Reply reply = objects.write(write);
        if (reply.ok()) {
            LOG.info(
                    "{}",
                    switch (write) {
                        case TlsWrite.Store store -> store.news();
                        case TlsWrite.Publish publish ->
                            "The caBundles of the " + publish.seen().kind() + " are brought up to date";
                    });
        } else if (!reply.conflict() && !reply.notFound()) {
            throw new IOException(reply.message());
        }
    }

    private void tell(@Nullable String trouble) {
        if (trouble != null && !trouble.equals(told)) {
            LOG.warn(
                    "Cannot keep the Secret {}/{} and the webhook configurations {} in order, and will keep trying: {}",
                    objects.namespace(),
                    TlsObjects.SECRET,
                    TlsObjects.CONFIGURATION,
                    trouble);
        }
        told = trouble;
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

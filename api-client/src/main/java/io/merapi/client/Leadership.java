package io.merapi.client;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.Wire;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stands for a Lease and keeps it, on a thread and a connection of its own, so that no other traffic can cost it the lead. */
public final class Leadership implements Mandate {
    private static final Logger LOG = LoggerFactory.getLogger(Leadership.class);
    private static final DateTimeFormatter MICRO_TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS'Z'").withZone(ZoneOffset.UTC);
    private static final Duration SHORTEST = Duration.ofSeconds(3);
    private static final Duration CATCHING_UP = Duration.ofMinutes(2);
    private static final Duration CANDIDATE_READ = Duration.ofSeconds(5);
    private static final Duration RETRY = Duration.ofMillis(500);

    /**
     * Which lease, and on what terms.
     *
     * @param replica a name that no two running processes ever share, such as the pod's. It lets one that is restarted have the lease
     *     back at once
     */
    public record Settings(String namespace, String name, Duration duration, Optional<String> replica) {
        public Settings {
            if (duration.compareTo(SHORTEST) < 0 || duration.toNanosPart() != 0 || duration.toDays() > 0) {
                throw new IllegalArgumentException("merapi.lease-duration is " + GoDurations.format(duration)
                        + ", but must be whole seconds, from 3s to under a day");
            }
        }
    }

    private final ApiServer server;
    private final Settings settings;
    private final String path;
    private final Candidacy candidacy;
    private final Runnable onLoss;
    private final Thread thread;
    private final Semaphore news = new Semaphore(0);
    private final CountDownLatch tried = new CountDownLatch(1);
    private final CountDownLatch won = new CountDownLatch(1);
    private volatile long wonAt;
    private volatile boolean warm;
    private volatile boolean stopping;
    private @Nullable Watch<?> watch;
    /** In a row. Only the lease's thread writes it. */
    private volatile int failures;

    /** It takes over {@code server}. After {@code onLoss} the process must end. */
    public Leadership(ApiServer server, Settings settings, Runnable onLoss) {
        this.server = server;
        this.settings = settings;
        this.path = ApiPath.of(Lease.class, settings.namespace(), settings.name());
        String name = settings.replica().orElseGet(() -> Wire.text(System.getenv("HOSTNAME"), "merapi")) + "_";
        this.candidacy = new Candidacy(
                name + UUID.randomUUID(), settings.replica().isPresent() ? name : null, settings.duration());
        this.onLoss = onLoss;
        this.thread = Thread.ofPlatform().daemon().name("lease").unstarted(this::run);
    }

    /** Returns after the first try. Lists that begin after a win need no catching up. */
    public void stand() throws InterruptedException {
        thread.start();
        tried.await();
    }

    public boolean hasLed() {
        return won.getCount() == 0;
    }

    /**
     * To be called when the first lists are in. Returns once this process leads, and the watches on that connection have shown all that
     * its predecessor wrote.
     */
    public void awaitLead(ApiServer watched) throws InterruptedException {
        warm = true;
        news.release();
        won.await();
        if (!watched.catchUp(wonAt, CATCHING_UP)) {
            LOG.error(
                    "The watches did not reach the present within {}, so another replica should lead. Exiting",
                    GoDurations.format(CATCHING_UP));
            onLoss.run();
            throw new InterruptedException("the process is ending");
        }
    }

    @Override
    public Duration remaining() {
        return candidacy.remaining(System.nanoTime());
    }

    /** From a renewal that fails until one succeeds, which shows that the server takes writes again. */
    @Override
    public boolean isSuspended() {
        return failures > 0;
    }

    private void run() {
        try {
            while (!stopping && !candidacy.isOver()) {
                Duration pause = step();
                tried.countDown();
                if (!candidacy.isOver() && news.tryAcquire(pause.toNanos(), TimeUnit.NANOSECONDS)) {
                    news.drainPermits();
                }
            }
        } catch (InterruptedException | RuntimeException e) {
            LOG.error("The lease {} cannot be kept", settings.name(), e);
        }
        stopWatching();
        tried.countDown();
        if (!stopping) {
            candidacy.resign();
            LOG.error(
                    "The lease {} was lost, and is now held by {}. Exiting",
                    settings.name(),
                    Wire.quote(candidacy.holder()));
            onLoss.run();
        }
    }

    /** Returns how long to wait for the next. */
    private Duration step() {
        Duration period = settings.duration().dividedBy(5);
        if (hasLed() && !warm && System.nanoTime() - wonAt > CATCHING_UP.toNanos()) {
            // It still lacks its first lists, so the lease runs out for a replica that may have them.
            return period;
        }
        if (!candidacy.hasLed() || failures > 0) {
            Reply read = read();
            if (!read.ok() && !read.notFound()) {
                return failed(read);
            }
            candidacy.observe(read.ok() ? term(read.as(JsonNode.class)) : null, System.nanoTime());
        }
        Duration wait = candidacy.untilClaim(System.nanoTime());
        if (candidacy.isOver() || wait.isPositive()) {
            failures = 0;
            startWatching();
            return wait.compareTo(period) < 0 ? wait : period;
        }
        if (watch != null && !warm) {
            // It came as a standby, and one that has its lists would take over sooner.
            return period;
        }
        long sentAt = System.nanoTime();
        Reply written = send(write(candidacy.claim()));
        if (!written.ok()) {
            return failed(written);
        }
        candidacy.accepted(written.version(), sentAt);
        failures = 0;
        if (!hasLed()) {
            LOG.info("Leading, with the lease {}/{}", settings.namespace(), settings.name());
            stopWatching();
            wonAt = System.nanoTime();
            won.countDown();
        }
        return period;
    }

    private Duration failed(Reply reply) {
        int inARow = failures + 1;
        failures = inARow;
        if (Integer.bitCount(inARow) == 1 && !reply.conflict()) {
            LOG.warn(
                    "The lease {}/{} cannot be {}, and will be tried again: {}",
                    settings.namespace(),
                    settings.name(),
                    candidacy.hasLed() ? "renewed" : "had",
                    reply.message());
        }
        return reply.conflict() && failures == 1 ? Duration.ZERO : RETRY;
    }

    /** The watch only says when to read again, so a release is noticed at once and a dead watch does no harm. */
    private void startWatching() {
        if (watch == null && !candidacy.hasLed()) {
            LOG.info("Standing by while {} leads", candidacy.holder());
            watch = Watch.onChange(server, Lease.class, settings.namespace(), settings.name(), news::release);
        }
    }

    private void stopWatching() {
        Optional.ofNullable(watch).ifPresent(Watch::close);
    }

    private Candidacy.Term term(JsonNode lease) {
        JsonNode spec = lease.path("spec");
        return new Candidacy.Term(
                spec.path("holderIdentity").asText(""),
                Duration.ofSeconds(spec.path("leaseDurationSeconds")
                        .asLong(settings.duration().toSeconds())),
                spec.path("leaseTransitions").asInt(),
                lease.at("/metadata/resourceVersion").asText());
    }

    private Request write(Candidacy.Term term) {
        String now = MICRO_TIME.format(Instant.now());
        ObjectNode lease = Json.object();
        ObjectNode spec = lease.putObject("spec")
                .put("holderIdentity", term.holder())
                .put("leaseDurationSeconds", term.duration().toSeconds())
                .put("leaseTransitions", term.transitions())
                .put("renewTime", now);
        if (!candidacy.hasLed()) {
            spec.put("acquireTime", now);
        }
        if (term.version().isEmpty()) {
            lease.put("apiVersion", HasMetadata.getApiVersion(Lease.class))
                    .put("kind", "Lease")
                    .putObject("metadata")
                    .put("name", settings.name());
            return Request.post(ApiPath.of(Lease.class, settings.namespace()), lease);
        }
        lease.putObject("metadata").put("resourceVersion", term.version());
        return Request.mergePatch(path, lease);
    }

    /** A candidate has no lease to lose by waiting, and the first request of a new process may take seconds. */
    private Reply read() {
        Request request = Request.get(path);
        return candidacy.hasLed()
                ? send(request)
                : server.send(request, CANDIDATE_READ).join();
    }

    private Reply send(Request request) {
        return server.send(request, settings.duration().dividedBy(3)).join();
    }

    /**
     * Ends the mandate. If every write has been answered, the lease is given up so that a standby leads at once; otherwise it is left to
     * run out.
     */
    public void resign(Writer writer) throws InterruptedException {
        stopping = true;
        candidacy.resign();
        news.release();
        Duration patience = Duration.ofSeconds(2);
        if (writer.awaitReplies(patience) && (!thread.isAlive() || thread.join(patience)) && candidacy.hasLed()) {
            ArrayNode patch = Json.MAPPER.createArrayNode();
            patch.addObject()
                    .put("op", "test")
                    .put("path", "/spec/holderIdentity")
                    .put("value", candidacy.claim().holder());
            patch.addObject().put("op", "remove").put("path", "/spec/holderIdentity");
            if (server.send(Request.jsonPatch(path, patch), patience).join().ok()) {
                LOG.info("Handed over the lease {}", settings.name());
            }
        }
        server.close();
    }
}

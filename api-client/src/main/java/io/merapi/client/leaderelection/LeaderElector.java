package io.merapi.client.leaderelection;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.Watch;
import io.merapi.client.write.LeaderWritePermit;
import io.merapi.client.write.Writer;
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

/**
 * Acquires and renews a Lease. It has a thread and a connection of its own, so that no other traffic can delay a
 * renewal.
 *
 * <p>It replaces fabric8's {@code LeaderElector}, which can report two leaders at once
 * (https://github.com/fabric8io/kubernetes-client/issues/7350). That class also compares the local wall clock with the
 * holder's timestamp, and checks its renew deadline only between attempts; we know of no upstream issue for those two.
 * This class can go when all three are fixed, and fabric8 can tell a writer how much of the Lease is left.
 */
public final class LeaderElector implements LeaderWritePermit {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderElector.class);
    private static final DateTimeFormatter MICRO_TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS'Z'").withZone(ZoneOffset.UTC);
    private static final Duration MIN_LEASE_DURATION = Duration.ofSeconds(3);
    private static final Duration CATCH_UP_TIMEOUT = Duration.ofMinutes(2);
    private static final Duration CANDIDATE_READ_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration RETRY = Duration.ofMillis(500);

    /**
     * Which Lease to use, and for how long it is held without a renewal.
     *
     * @param replica a name that no two running processes ever share, such as the pod's. It lets a restarted process
     *     take the Lease back at once
     */
    public record LeaseSettings(String namespace, String name, Duration duration, Optional<String> replica) {
        public LeaseSettings {
            if (duration.compareTo(MIN_LEASE_DURATION) < 0 || duration.toNanosPart() != 0 || duration.toDays() > 0) {
                throw new IllegalArgumentException("merapi.lease-duration is " + GoDurations.format(duration)
                        + ", but must be whole seconds, from 3s to under a day");
            }
        }
    }

    private final ApiServerClient server;
    private final LeaseSettings settings;
    private final String path;
    private final ElectionState state;
    private final Runnable onLoss;
    private final Thread thread;
    private final Semaphore wakeUps = new Semaphore(0);
    private final CountDownLatch firstAttemptDone = new CountDownLatch(1);
    private final CountDownLatch won = new CountDownLatch(1);
    private volatile long wonAt;
    private volatile boolean cachesSynced;
    private volatile boolean stopping;
    private @Nullable Watch<?> watch;
    /** How many requests in a row have failed. Only the election's thread writes it. */
    private volatile int failures;

    /** The elector owns {@code server}, and closes it. {@code onLoss} must end the process. */
    public LeaderElector(ApiServerClient server, LeaseSettings settings, Runnable onLoss) {
        this.server = server;
        this.settings = settings;
        this.path = ApiPath.of(Lease.class, settings.namespace(), settings.name());
        String name = settings.replica().orElseGet(() -> WireValues.textOr(System.getenv("HOSTNAME"), "merapi")) + "_";
        this.state = new ElectionState(
                name + UUID.randomUUID(), settings.replica().isPresent() ? name : null, settings.duration());
        this.onLoss = onLoss;
        this.thread = Thread.ofPlatform().daemon().name("lease").unstarted(this::run);
    }

    /**
     * Returns after the first attempt. Start the watches after that: if the attempt won, their lists need no catching
     * up.
     */
    public void startElection() throws InterruptedException {
        thread.start();
        firstAttemptDone.await();
    }

    public boolean hasLed() {
        return won.getCount() == 0;
    }

    /**
     * Call this when the first lists are complete. It returns once this process leads, and the watches of {@code
     * watched} have delivered everything that the previous leader wrote.
     */
    public void awaitLeadership(ApiServerClient watched) throws InterruptedException {
        cachesSynced = true;
        wakeUps.release();
        won.await();
        if (!watched.catchUp(wonAt, CATCH_UP_TIMEOUT)) {
            LOG.error(
                    "The watches did not reach the present within {}, so another replica should lead. Exiting",
                    GoDurations.format(CATCH_UP_TIMEOUT));
            onLoss.run();
            throw new InterruptedException("the process is ending");
        }
    }

    @Override
    public Duration remaining() {
        return state.remaining(System.nanoTime());
    }

    /** True from a failed renewal until a successful one, which shows that the API server accepts writes again. */
    @Override
    public boolean isSuspended() {
        return failures > 0;
    }

    private void run() {
        try {
            while (!stopping && !state.isLost()) {
                Duration pause = tryAcquireOrRenew();
                firstAttemptDone.countDown();
                if (!state.isLost() && wakeUps.tryAcquire(pause.toNanos(), TimeUnit.NANOSECONDS)) {
                    wakeUps.drainPermits();
                }
            }
        } catch (InterruptedException | RuntimeException e) {
            LOG.error("The lease {} cannot be kept", settings.name(), e);
        }
        stopWatching();
        firstAttemptDone.countDown();
        if (!stopping) {
            state.resign();
            LOG.error(
                    "The lease {} was lost, and is now held by {}. Exiting",
                    settings.name(),
                    WireValues.quote(state.holder()));
            onLoss.run();
        }
    }

    /** Makes one attempt, and returns how long to wait before the next. */
    private Duration tryAcquireOrRenew() {
        Duration period = settings.duration().dividedBy(5);
        if (hasLed() && !cachesSynced && System.nanoTime() - wonAt > CATCH_UP_TIMEOUT.toNanos()) {
            // The leader still has no first lists after 2 minutes. Let the Lease expire, for a replica that may have
            // them.
            return period;
        }
        if (!state.hasLed() || failures > 0) {
            Reply read = read();
            if (!read.ok() && !read.notFound()) {
                return failed(read);
            }
            state.observe(read.ok() ? parseLease(read.as(JsonNode.class)) : null, System.nanoTime());
        }
        Duration wait = state.untilAcquirable(System.nanoTime());
        if (state.isLost() || wait.isPositive()) {
            failures = 0;
            startWatching();
            return wait.compareTo(period) < 0 ? wait : period;
        }
        if (watch != null && !cachesSynced) {
            // This standby has no first lists yet. Leave the Lease to one that has them, which would start work sooner.
            return period;
        }
        long sentAt = System.nanoTime();
        Reply written = send(leaseRequest(state.desiredLease()));
        if (!written.ok()) {
            return failed(written);
        }
        state.accepted(written.version(), sentAt);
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
                    state.hasLed() ? "renewed" : "had",
                    reply.message());
        }
        return reply.conflict() && failures == 1 ? Duration.ZERO : RETRY;
    }

    /**
     * Watches the Lease, so that a standby notices a release at once. The watch only triggers a read, so a dead one
     * does no harm.
     */
    private void startWatching() {
        if (watch == null && !state.hasLed()) {
            LOG.info("Standing by while {} leads", state.holder());
            watch = Watch.onChange(server, Lease.class, settings.namespace(), settings.name(), wakeUps::release);
        }
    }

    private void stopWatching() {
        Optional.ofNullable(watch).ifPresent(Watch::close);
    }

    private ElectionState.LeaseRecord parseLease(JsonNode lease) {
        JsonNode spec = lease.path("spec");
        return new ElectionState.LeaseRecord(
                spec.path("holderIdentity").asText(""),
                Duration.ofSeconds(spec.path("leaseDurationSeconds")
                        .asLong(settings.duration().toSeconds())),
                spec.path("leaseTransitions").asInt(),
                lease.at("/metadata/resourceVersion").asText());
    }

    private Request leaseRequest(ElectionState.LeaseRecord desired) {
        String now = MICRO_TIME.format(Instant.now());
        ObjectNode lease = Json.object();
        ObjectNode spec = lease.putObject("spec")
                .put("holderIdentity", desired.holder())
                .put("leaseDurationSeconds", desired.duration().toSeconds())
                .put("leaseTransitions", desired.transitions())
                .put("renewTime", now);
        if (!state.hasLed()) {
            spec.put("acquireTime", now);
        }
        if (desired.version().isEmpty()) {
            lease.put("apiVersion", HasMetadata.getApiVersion(Lease.class))
                    .put("kind", "Lease")
                    .putObject("metadata")
                    .put("name", settings.name());
            return Request.post(ApiPath.of(Lease.class, settings.namespace()), lease);
        }
        lease.putObject("metadata").put("resourceVersion", desired.version());
        return Request.mergePatch(path, lease);
    }

    /**
     * A candidate waits longer than a leader: it has no Lease to lose, and the first request of a new process may take
     * seconds.
     */
    private Reply read() {
        Request request = Request.get(path);
        return state.hasLed()
                ? send(request)
                : server.send(request, CANDIDATE_READ_TIMEOUT).join();
    }

    private Reply send(Request request) {
        return server.send(request, settings.duration().dividedBy(3)).join();
    }

    /**
     * Stops all writes. If every write that was sent has been answered, it releases the Lease, so that a standby leads
     * at once. Otherwise it lets the Lease expire.
     */
    public void resign(Writer writer) throws InterruptedException {
        stopping = true;
        state.resign();
        wakeUps.release();
        Duration timeout = Duration.ofSeconds(2);
        if (writer.awaitReplies(timeout) && (!thread.isAlive() || thread.join(timeout)) && state.hasLed()) {
            ArrayNode patch = Json.MAPPER.createArrayNode();
            patch.addObject()
                    .put("op", "test")
                    .put("path", "/spec/holderIdentity")
                    .put("value", state.desiredLease().holder());
            patch.addObject().put("op", "remove").put("path", "/spec/holderIdentity");
            if (server.send(Request.jsonPatch(path, patch), timeout).join().ok()) {
                LOG.info("Handed over the lease {}", settings.name());
            }
        }
        server.close();
    }
}

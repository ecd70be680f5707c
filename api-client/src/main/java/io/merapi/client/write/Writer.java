package io.merapi.client.write;

import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Transport;
import java.time.Duration;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends writes in the order that {@link WriteQueue} gives, with at most 32 in flight. It never retries: only the caller
 * knows what a failure means.
 *
 * <p>fabric8 has no rate limiter, and its {@code maxConcurrentRequests} has no effect
 * (https://github.com/fabric8io/kubernetes-client/pull/4678 and
 * https://github.com/fabric8io/kubernetes-client/issues/4761). The limit here can go when that setting works; the
 * priorities would still be needed.
 */
public final class Writer {
    private static final Logger LOG = LoggerFactory.getLogger(Writer.class);
    private static final int MAX_IN_FLIGHT = 32;
    private static final Duration RECHECK_PERIOD = Duration.ofMillis(250);

    private final Transport server;
    private final LeaderWritePermit permit;
    private final WriteQueue queue = new WriteQueue(MAX_IN_FLIGHT);
    private final WriteBurstDetector bursts = new WriteBurstDetector();
    private final Map<Lane, Integer> delayedByLane = new EnumMap<>(Lane.class);
    private boolean recheckScheduled;

    /** Writes wait in their lanes while the permit has no time left or is suspended. */
    public Writer(Transport server, LeaderWritePermit permit) {
        this.server = server;
        this.permit = permit;
    }

    public void submit(Write write) {
        submit(List.of(write));
    }

    /** Queues all of the writes before it sends the first, so that the most urgent goes first. */
    public synchronized void submit(Collection<Write> writes) {
        writes.forEach(queue::add);
        sendWhatMayGo();
    }

    /** Submits the write after a delay. {@link #drain} waits for it too. */
    public synchronized void submitAfter(Duration delay, Write write) {
        delayedByLane.merge(write.lane(), 1, Integer::sum);
        server.after(delay, () -> resume(write));
    }

    private synchronized void resume(Write write) {
        delayedByLane.merge(write.lane(), -1, Integer::sum);
        submit(write);
    }

    /** Drops the write with this key unless it has been sent, and returns whether it did. */
    public synchronized boolean cancel(String key) {
        return queue.cancel(key);
    }

    public synchronized int waiting(Lane lane) {
        return queue.waiting(lane);
    }

    /** Waits until the lane has no write waiting or in flight, the permit has ended, or the time limit has passed. */
    public void drain(Lane lane, Duration limit) throws InterruptedException {
        await(
                () -> (!queue.busy(lane) && delayedByLane.getOrDefault(lane, 0) == 0)
                        || permit.remaining().isZero(),
                limit);
    }

    /** Waits until no write is in flight. Returns false on timeout. */
    public boolean awaitReplies(Duration limit) throws InterruptedException {
        return await(() -> !queue.anyInFlight(), limit);
    }

    private synchronized boolean await(BooleanSupplier condition, Duration limit) throws InterruptedException {
        long end = System.nanoTime() + limit.toNanos();
        for (long left = limit.toNanos(); !condition.getAsBoolean() && left > 0; left = end - System.nanoTime()) {
            TimeUnit.NANOSECONDS.timedWait(this, Math.min(left, RECHECK_PERIOD.toNanos()));
        }
        return condition.getAsBoolean();
    }

    private void sendWhatMayGo() {
        long now = server.nanoTime();
        boolean deferring = bursts.defersWrites(now);
        Duration remaining = permittedTime();
        while (!remaining.isZero()) {
            Write write = queue.next(deferring);
            if (write == null) {
                break;
            }
            if (!write.lane().yieldsToBursts()) {
                bursts.sent(now);
            }
            start(write, remaining.compareTo(Transport.DEADLINE) < 0 ? remaining : Transport.DEADLINE);
            remaining = permittedTime();
        }
        // Sending is otherwise triggered only by a submission or a reply, and there may be none when the burst ends or
        // the permit returns.
        if ((deferring || (remaining.isZero() && queue.anyWaiting())) && !recheckScheduled) {
            recheckScheduled = true;
            server.after(RECHECK_PERIOD, this::recheck);
        }
    }

    private Duration permittedTime() {
        return permit.isSuspended() ? Duration.ZERO : permit.remaining();
    }

    private synchronized void recheck() {
        recheckScheduled = false;
        sendWhatMayGo();
    }

    private void start(Write write, Duration deadline) {
        try {
            var _ = server.send(write.request().get(), deadline).thenAccept(reply -> finish(write, reply));
        } catch (RuntimeException e) {
            LOG.error("The write {} could not be built", write.key(), e);
            server.after(Duration.ZERO, () -> finish(write, Reply.noResponse(Reply.describe(e))));
        }
    }

    private void finish(Write write, Reply reply) {
        try {
            write.onReply().accept(reply);
        } catch (RuntimeException e) {
            LOG.error("The reply to {} could not be handled", write.key(), e);
        }
        synchronized (this) {
            queue.done(write);
            sendWhatMayGo();
            notifyAll();
        }
    }
}

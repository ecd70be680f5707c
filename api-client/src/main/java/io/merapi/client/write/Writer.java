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

/** Sends writes in the order that {@link WriteQueue} gives. It never retries: what a failure means is for the caller to say. */
public final class Writer {
    private static final Logger LOG = LoggerFactory.getLogger(Writer.class);
    private static final int MAX_IN_FLIGHT = 32;
    private static final Duration RECHECK_PERIOD = Duration.ofMillis(250);

    private final Transport server;
    private final WritePermit permit;
    private final WriteQueue writeQueue = new WriteQueue(MAX_IN_FLIGHT);
    private final WriteBurstDetector bursts = new WriteBurstDetector();
    private final Map<Lane, Integer> delayedByLane = new EnumMap<>(Lane.class);
    private boolean recheckScheduled;

    /** Writes wait in their lanes while there is no mandate, or it is suspended. */
    public Writer(Transport server, WritePermit permit) {
        this.server = server;
        this.permit = permit;
    }

    public void submit(Write write) {
        submit(List.of(write));
    }

    /** All are in their lanes before the first is sent. */
    public synchronized void submit(Collection<Write> writes) {
        writes.forEach(writeQueue::add);
        sendWhatMayGo();
    }

    /** Meanwhile it keeps its lane from being drained. */
    public synchronized void submitAfter(Duration delay, Write write) {
        delayedByLane.merge(write.lane(), 1, Integer::sum);
        server.after(delay, () -> resume(write));
    }

    private synchronized void resume(Write write) {
        delayedByLane.merge(write.lane(), -1, Integer::sum);
        submit(write);
    }

    /** Drops the write of this key unless it has been sent, and says whether it did. */
    public synchronized boolean cancel(String key) {
        return writeQueue.cancel(key);
    }

    public synchronized int waiting(Lane lane) {
        return writeQueue.waiting(lane);
    }

    /** Waits until a lane has nothing left to send or hear of, or the mandate or the time is up. */
    public void drain(Lane lane, Duration limit) throws InterruptedException {
        await(
                () -> (!writeQueue.busy(lane) && delayedByLane.getOrDefault(lane, 0) == 0)
                        || permit.remaining().isZero(),
                limit);
    }

    /** Whether every write that was sent has been answered in time. */
    public boolean awaitReplies(Duration limit) throws InterruptedException {
        return await(() -> !writeQueue.anyInFlight(), limit);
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
            Write write = writeQueue.next(deferring);
            if (write == null) {
                break;
            }
            if (!write.lane().yieldsToBursts()) {
                bursts.sent(now);
            }
            start(write, remaining.compareTo(Transport.DEADLINE) < 0 ? remaining : Transport.DEADLINE);
            remaining = permittedTime();
        }
        // No reply may be left to come when the rush ends, or the mandate is renewed.
        if ((deferring || (remaining.isZero() && writeQueue.anyWaiting())) && !recheckScheduled) {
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
            writeQueue.done(write);
            sendWhatMayGo();
            notifyAll();
        }
    }
}

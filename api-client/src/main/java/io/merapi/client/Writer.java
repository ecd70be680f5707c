package io.merapi.client;

import java.time.Duration;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends writes in the order that {@link Lanes} gives. It never retries: what a failure means is for the caller to say. */
public final class Writer {
    private static final Logger LOG = LoggerFactory.getLogger(Writer.class);
    private static final int WINDOW = 32;
    private static final Duration RUSH_CHECK = Duration.ofMillis(250);

    private final Transport server;
    private final Mandate mandate;
    private final Lanes lanes = new Lanes(WINDOW);
    private final Rush rush = new Rush();
    private final Map<Lane, Integer> postponed = new EnumMap<>(Lane.class);
    private boolean checkDue;

    /** Writes wait in their lanes while there is no mandate, or it is suspended. */
    public Writer(Transport server, Mandate mandate) {
        this.server = server;
        this.mandate = mandate;
    }

    public void submit(Write write) {
        submit(List.of(write));
    }

    /** All are in their lanes before the first is sent. */
    public synchronized void submit(Collection<Write> writes) {
        writes.forEach(lanes::add);
        send();
    }

    /** Meanwhile it keeps its lane from being drained. */
    public synchronized void submitAfter(Duration delay, Write write) {
        postponed.merge(write.lane(), 1, Integer::sum);
        server.after(delay, () -> resume(write));
    }

    private synchronized void resume(Write write) {
        postponed.merge(write.lane(), -1, Integer::sum);
        submit(write);
    }

    /** Drops the write of this key unless it has been sent, and says whether it did. */
    public synchronized boolean cancel(String key) {
        return lanes.cancel(key);
    }

    public synchronized int waiting(Lane lane) {
        return lanes.waiting(lane);
    }

    /** Waits until a lane has nothing left to send or hear of, or the mandate or the time is up. */
    public void drain(Lane lane, Duration limit) throws InterruptedException {
        await(
                () -> (!lanes.busy(lane) && postponed.getOrDefault(lane, 0) == 0)
                        || mandate.remaining().isZero(),
                limit);
    }

    /** Whether every write that was sent has been answered in time. */
    boolean awaitReplies(Duration limit) throws InterruptedException {
        return await(() -> !lanes.anyInFlight(), limit);
    }

    private synchronized boolean await(BooleanSupplier condition, Duration limit) throws InterruptedException {
        long end = System.nanoTime() + limit.toNanos();
        for (long left = limit.toNanos(); !condition.getAsBoolean() && left > 0; left = end - System.nanoTime()) {
            TimeUnit.NANOSECONDS.timedWait(this, Math.min(left, RUSH_CHECK.toNanos()));
        }
        return condition.getAsBoolean();
    }

    private void send() {
        long now = server.nanoTime();
        boolean holding = rush.holdsBack(now);
        Duration remaining = sendingTime();
        while (!remaining.isZero()) {
            Write write = lanes.next(holding);
            if (write == null) {
                break;
            }
            if (!write.lane().canWait()) {
                rush.sent(now);
            }
            start(write, remaining.compareTo(ApiServer.DEADLINE) < 0 ? remaining : ApiServer.DEADLINE);
            remaining = sendingTime();
        }
        // No reply may be left to come when the rush ends, or the mandate is renewed.
        if ((holding || (remaining.isZero() && lanes.anyWaiting())) && !checkDue) {
            checkDue = true;
            server.after(RUSH_CHECK, this::check);
        }
    }

    private Duration sendingTime() {
        return mandate.isSuspended() ? Duration.ZERO : mandate.remaining();
    }

    private synchronized void check() {
        checkDue = false;
        send();
    }

    private void start(Write write, Duration deadline) {
        try {
            var _ = server.send(write.request().get(), deadline).thenAccept(reply -> finish(write, reply));
        } catch (RuntimeException e) {
            LOG.error("The write {} could not be built", write.key(), e);
            server.after(Duration.ZERO, () -> finish(write, Reply.none(ApiServer.describe(e))));
        }
    }

    private void finish(Write write, Reply reply) {
        try {
            write.onReply().accept(reply);
        } catch (RuntimeException e) {
            LOG.error("The reply to {} could not be handled", write.key(), e);
        }
        synchronized (this) {
            lanes.done(write);
            send();
            notifyAll();
        }
    }
}

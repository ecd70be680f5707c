package io.merapi.client;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends writes in the order that {@link Lanes} gives. It never retries: what a failure means is for the caller to say. */
public final class Writer {
    private static final Logger LOG = LoggerFactory.getLogger(Writer.class);
    private static final int WINDOW = 32;
    private static final Duration RUSH_CHECK = Duration.ofMillis(250);

    private final ApiServer server;
    private final Lanes lanes = new Lanes(WINDOW);
    private final Rush rush = new Rush();
    private boolean checkDue;

    public Writer(ApiServer server) {
        this.server = server;
    }

    public void submit(Write write) {
        submit(List.of(write));
    }

    /** All are in their lanes before the first is sent. */
    public synchronized void submit(Collection<Write> writes) {
        writes.forEach(lanes::add);
        send();
    }

    /** Drops the write of this key unless it has been sent, and says whether it did. */
    public synchronized boolean cancel(String key) {
        return lanes.cancel(key);
    }

    public synchronized int waiting(Lane lane) {
        return lanes.waiting(lane);
    }

    /** Waits until a lane has nothing left to send or hear of, or the time is up. */
    public synchronized void drain(Lane lane, Duration limit) throws InterruptedException {
        long end = System.nanoTime() + limit.toNanos();
        for (long left = limit.toNanos(); lanes.busy(lane) && left > 0; left = end - System.nanoTime()) {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
    }

    private void send() {
        long now = System.nanoTime();
        boolean holding = rush.holdsBack(now);
        for (Write write = lanes.next(holding); write != null; write = lanes.next(holding)) {
            if (!write.lane().canWait()) {
                rush.sent(now);
            }
            start(write);
        }
        // No reply may be left to come when the rush ends.
        if (holding && !checkDue) {
            checkDue = true;
            server.after(RUSH_CHECK, this::check);
        }
    }

    private synchronized void check() {
        checkDue = false;
        send();
    }

    private void start(Write write) {
        try {
            var _ = server.send(write.request().get()).thenAccept(reply -> finish(write, reply));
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

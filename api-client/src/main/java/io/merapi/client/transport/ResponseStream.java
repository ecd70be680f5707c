package io.merapi.client.transport;

import io.merapi.api.GoDurations;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Passes the body of a watch response from the Vert.x event loop to the watch's thread.
 *
 * <p>It buffers at most 64 chunks, and then the API server has to wait for the reader. The event queue of a fabric8
 * informer has no such limit, and can fill the heap (https://github.com/fabric8io/kubernetes-client/issues/3938). This
 * class can go when that queue has one.
 */
public final class ResponseStream implements AutoCloseable {
    private static final int CHUNKS_AHEAD = 64;

    /** The server should have ended the stream by now, and has neither ended it nor sent anything. */
    public static final class StalledException extends IOException {
        StalledException(Duration grace) {
            super("its end is " + GoDurations.format(grace) + " overdue");
        }
    }

    /** What the event loop passes to the reading thread. */
    private sealed interface Signal {}

    private record HeadersReceived(long nanoTime) implements Signal {}

    private record ChunkReceived(Buffer bytes, HttpClientResponse source) implements Signal {}

    private record Ended() implements Signal {}

    private record Failed(IOException cause) implements Signal {}

    private final Duration lifetime;
    private final Duration grace;
    private final BlockingQueue<Signal> signals = new LinkedBlockingQueue<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private byte[] chunk = new byte[0];
    private int position;
    private long startedAt = System.nanoTime();
    private volatile boolean ended;

    /** @param lifetime the time after which the server was asked to end the response */
    public ResponseStream(Duration lifetime, Duration grace) {
        this.lifetime = lifetime;
        this.grace = grace;
    }

    void readFrom(HttpClientResponse response) {
        int status = response.statusCode();
        if (status != 200) {
            response.body()
                    .onSuccess(body -> signals.add(new Failed(
                            new WatchRefusedException(status, new Reply(status, body.getBytes()).message()))))
                    .onFailure(this::fail);
            return;
        }
        signals.add(new HeadersReceived(System.nanoTime()));
        response.pause()
                .handler(bytes -> signals.add(new ChunkReceived(bytes, response)))
                .exceptionHandler(this::fail)
                .endHandler(_ -> {
                    ended = true;
                    signals.add(new Ended());
                })
                .fetch(CHUNKS_AHEAD);
    }

    void fail(Throwable cause) {
        signals.add(new Failed(new IOException(Reply.describe(cause), cause)));
    }

    /** Whether the server has ended the response, so that its connection can be used for another request. */
    boolean hasEnded() {
        return ended;
    }

    void onClose(Runnable action) {
        var _ = closed.thenRun(action);
    }

    /** The next whole line, or null at the end. */
    public byte @Nullable [] readLine() throws IOException, InterruptedException {
        var line = new ByteArrayOutputStream();
        while (hasMore()) {
            int end = position;
            while (end < chunk.length && chunk[end] != '\n') {
                end++;
            }
            line.write(chunk, position, end - position);
            position = end + 1;
            if (end < chunk.length) {
                return line.toByteArray();
            }
        }
        return null;
    }

    /** The next {@code count} bytes, or null if the stream ends first. */
    public byte @Nullable [] readBytes(int count) throws IOException, InterruptedException {
        // The buffer grows as bytes arrive, because a corrupt stream may announce a huge count.
        var bytes = new ByteArrayOutputStream(Math.clamp(count, 0, 1 << 16));
        while (bytes.size() < count) {
            if (!hasMore()) {
                return null;
            }
            int taken = Math.min(count - bytes.size(), chunk.length - position);
            bytes.write(chunk, position, taken);
            position += taken;
        }
        return bytes.toByteArray();
    }

    private boolean hasMore() throws IOException, InterruptedException {
        while (position >= chunk.length) {
            switch (signals.poll(readTimeout(System.nanoTime()).toNanos(), TimeUnit.NANOSECONDS)) {
                case null -> throw new StalledException(grace);
                // The request may have waited in the server's queue, so the lifetime is counted from the response's
                // headers.
                case HeadersReceived(long nanoTime) -> startedAt = nanoTime;
                case Failed(IOException cause) -> throw cause;
                case Ended() -> {
                    return false;
                }
                case ChunkReceived(Buffer bytes, HttpClientResponse source) -> {
                    chunk = bytes.getBytes();
                    position = 0;
                    source.fetch(1);
                }
            }
        }
        return true;
    }

    /**
     * How long to wait for the next chunk. Events do not extend the stream's lifetime, but a reader that is behind may
     * go on for as long as chunks keep arriving.
     */
    public Duration readTimeout(long now) {
        Duration left = lifetime.minusNanos(now - startedAt);
        return left.isPositive() ? left.plus(grace) : grace;
    }

    @Override
    public void close() {
        signals.add(new Ended());
        closed.complete(null);
    }
}

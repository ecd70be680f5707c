package io.merapi.client;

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

/** Hands a streamed response from the event loop to a thread, line by line. The server waits while the reader is behind. */
final class ResponseLines implements AutoCloseable {
    private static final int CHUNKS_AHEAD = 64;

    private sealed interface Part {}

    private record Chunk(Buffer bytes, HttpClientResponse source) implements Part {}

    private record End() implements Part {}

    private record Failure(IOException cause) implements Part {}

    /** The server answered, but not with a stream. */
    static final class Refused extends IOException {
        final int status;

        Refused(Reply reply) {
            super(reply.message());
            this.status = reply.status();
        }
    }

    private final BlockingQueue<Part> parts = new LinkedBlockingQueue<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private byte[] chunk = new byte[0];
    private int position;

    void follow(HttpClientResponse response) {
        if (response.statusCode() != 200) {
            response.body()
                    .onSuccess(body ->
                            parts.add(new Failure(new Refused(new Reply(response.statusCode(), body.toString())))))
                    .onFailure(this::fail);
            return;
        }
        response.pause()
                .handler(bytes -> parts.add(new Chunk(bytes, response)))
                .exceptionHandler(this::fail)
                .endHandler(_ -> parts.add(new End()))
                .fetch(CHUNKS_AHEAD);
    }

    void fail(Throwable cause) {
        parts.add(new Failure(new IOException(ApiServer.describe(cause), cause)));
    }

    void onClose(Runnable action) {
        var _ = closed.thenRun(action);
    }

    /** The next whole line, or null at the end. */
    byte @Nullable [] next(Duration silence) throws IOException, InterruptedException {
        var line = new ByteArrayOutputStream();
        while (true) {
            int end = position;
            while (end < chunk.length && chunk[end] != '\n') {
                end++;
            }
            line.write(chunk, position, end - position);
            position = end + 1;
            if (end < chunk.length) {
                return line.toByteArray();
            }
            switch (parts.poll(silence.toMillis(), TimeUnit.MILLISECONDS)) {
                case null -> throw new IOException("nothing came for " + GoDurations.format(silence));
                case Failure(IOException cause) -> throw cause;
                case End() -> {
                    return null;
                }
                case Chunk(Buffer bytes, HttpClientResponse source) -> {
                    chunk = bytes.getBytes();
                    position = 0;
                    source.fetch(1);
                }
            }
        }
    }

    @Override
    public void close() {
        parts.add(new End());
        closed.complete(null);
    }
}

package io.merapi.client.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.transport.Transport;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class WriterTest implements Transport, LeaderWritePermit {
    private final List<String> sent = new ArrayList<>();
    private final Queue<Runnable> timers = new ArrayDeque<>();
    private boolean suspended;

    @Test
    void writesWaitWhileThePermitIsSuspendedAndThenGoUnprompted() {
        var writer = new Writer(this, this);
        suspended = true;
        writer.submit(new Write(Lane.DECISIONS, "job", "key", () -> Request.get("/bind"), _ -> {}));
        for (int check = 0; check < 100; check++) {
            timers.remove().run();
        }
        assertThat(sent).isEmpty();

        suspended = false;
        timers.remove().run();
        assertThat(sent).containsExactly("/bind");
    }

    @Override
    public CompletableFuture<Reply> send(Request request, Duration deadline) {
        sent.add(request.path());
        return new CompletableFuture<>();
    }

    @Override
    public void after(Duration delay, Runnable task) {
        timers.add(task);
    }

    @Override
    public long nanoTime() {
        return 0;
    }

    @Override
    public Duration remaining() {
        return ApiServerClient.DEADLINE;
    }

    @Override
    public boolean isSuspended() {
        return suspended;
    }
}

package io.merapi.bench.client;

import static java.util.Objects.requireNonNullElse;

import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.KubeconfigFile;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLSocketFactory;

/**
 * Sends requests from a fixed number of threads over reused connections. They act as the sandbox's administrator, whom
 * API Priority and Fairness never throttles.
 */
public final class RequestPool implements AutoCloseable {
    public interface Call {
        void send(HttpConnection connection) throws IOException;
    }

    private final SSLSocketFactory tls;
    private final URI server;
    private final String token;
    private final ExecutorService threads;
    private final BlockingDeque<HttpConnection> idle = new LinkedBlockingDeque<>();

    public RequestPool(Sandbox sandbox, int count) throws IOException {
        tls = sandbox.http().sslContext().getSocketFactory();
        server = URI.create(sandbox.ports().url(Component.APISERVER));
        token = KubeconfigFile.read(sandbox.dir().kubeconfig()).getOauthToken();
        threads =
                Executors.newFixedThreadPool(count, Thread.ofPlatform().daemon().factory());
    }

    /** Opens a connection outside the pool, which the caller must close. */
    public HttpConnection connect() throws IOException {
        return new HttpConnection(tls, server, token);
    }

    /** The calls start in order. The future fails as soon as one of them does. */
    public CompletableFuture<Void> submit(List<Call> calls) {
        var done = new CompletableFuture<Void>();
        var left = new AtomicInteger(calls.size());
        for (Call call : calls) {
            threads.execute(() -> {
                try {
                    if (!done.isDone()) {
                        run(call);
                    }
                    if (left.decrementAndGet() == 0) {
                        done.complete(null);
                    }
                } catch (IOException | RuntimeException e) {
                    done.completeExceptionally(e);
                }
            });
        }
        return calls.isEmpty() ? CompletableFuture.completedFuture(null) : done;
    }

    public void submitAndWait(List<Call> calls) throws IOException {
        try {
            submit(calls).join();
        } catch (CompletionException e) {
            throw new IOException(requireNonNullElse(e.getCause(), e).getMessage(), e);
        }
    }

    private void run(Call call) throws IOException {
        HttpConnection connection = idle.pollFirst();

        while (connection != null && connection.isStale()) {
            connection.close();
            connection = idle.pollFirst();
        }
        if (connection == null) {
            connection = connect();
        }
        call.send(connection);
        idle.addFirst(connection);
    }

    @Override
    public void close() throws IOException {
        threads.shutdownNow();
        for (HttpConnection connection : idle) {
            connection.close();
        }
    }
}

package io.merapi.client.transport;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.merapi.api.GoDurations;
import io.merapi.api.Times;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.TrustOptions;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.X509KeyManager;

/**
 * The HTTP client for the API server. fabric8 supplies its configuration and TLS settings, but sends none of its
 * requests, for two reasons:
 *
 * <ul>
 * <li>fabric8 silently retries a failed request, even a POST, so a Binding that succeeded can come back as a conflict.
 *     That is by design (https://github.com/fabric8io/kubernetes-client/issues/3087). Here each request is sent once.
 * <li>A fabric8 call can wait for ever (https://github.com/fabric8io/kubernetes-client/issues/6909). Here each request
 *     has a deadline.
 * </ul>
 *
 * <p>Requests can move to fabric8, with {@code requestRetryBackoffLimit=0}, once it ends every call by a deadline,
 * including one that has not been sent yet.
 */
public final class ApiServerClient implements Transport, AutoCloseable {

    /**
     * Short, because TCP backs off exponentially, and a long attempt would be slow to notice that the server is back.
     */
    private static final Duration CONNECT_DEADLINE = Duration.ofSeconds(5);

    private static final Duration PING_PERIOD = Duration.ofSeconds(2);
    private static final Duration PING_DEADLINE = Duration.ofSeconds(5);
    private static final int MAX_STREAMS = 64;

    /**
     * A watch changes its connection after this many streams, on average. The new one may reach another API server, so
     * no watch stays with a server whose watch cache is stuck.
     */
    private static final int STREAMS_PER_CONNECTION = 10;

    private final Vertx vertx;
    private final Context context;
    private final URL url;
    private final String userAgent;
    private final BearerTokenSource tokens;
    private final HttpClient requestClient;

    private final HttpClient streamClient;
    private final Set<HttpConnection> pingedConnections = ConcurrentHashMap.newKeySet();
    private final StreamTimeouts streamTimeouts;
    private final Set<ResumableWatch> watches = ConcurrentHashMap.newKeySet();

    public ApiServerClient(Vertx vertx, Config config, String userAgent) {
        this(vertx, config, userAgent, StreamTimeouts.DEFAULT);
    }

    public ApiServerClient(Vertx vertx, Config config, String userAgent, StreamTimeouts streamTimeouts) {
        this.streamTimeouts = streamTimeouts;
        this.vertx = vertx;
        this.context = vertx.getOrCreateContext();
        this.url = address(config);
        this.userAgent = userAgent;
        this.tokens = new BearerTokenSource(config);
        HttpClientOptions options = options(config);
        this.requestClient = vertx.createHttpClient(
                new HttpClientOptions(options)
                        .setProtocolVersion(HttpVersion.HTTP_2)
                        .setUseAlpn(true),
                new PoolOptions().setHttp1MaxSize(MAX_STREAMS).setHttp2MaxSize(2));

        // Watches use HTTP/1.1, so each has its own connection: a slow watch delays no other, and reopening one really
        // reconnects. A stream that ends normally passes its connection to the next. An idle connection is closed after
        // 1 s, before it can die unnoticed.
        this.streamClient =
                vertx.createHttpClient(options.setKeepAliveTimeout(1), new PoolOptions().setHttp1MaxSize(MAX_STREAMS));
    }

    /** Returns a URL because {@link URI} finds no host in a name with an underscore. */
    private static URL address(Config config) {
        try {
            return URI.create(config.getMasterUrl().replaceFirst("/$", "")).toURL();
        } catch (MalformedURLException e) {
            throw new IllegalArgumentException(
                    "the API server's address " + config.getMasterUrl() + " is not a URL", e);
        }
    }

    private HttpClientOptions options(Config config) {

        var options = new HttpClientOptions()
                .setSsl(!url.getProtocol().equals("http"))
                .setDefaultHost(url.getHost())
                .setDefaultPort(url.getPort() >= 0 ? url.getPort() : url.getDefaultPort())
                .setVerifyHost(!config.isDisableHostnameVerification())
                .setConnectTimeout((int) CONNECT_DEADLINE.toMillis())
                .setKeepAliveTimeout(30)
                .setMaxChunkSize(64 * 1024);
        try {
            options.setTrustOptions(TrustOptions.wrap(SSLUtils.trustManagers(config)[0]));
            if (config.getClientCertData() != null || config.getClientCertFile() != null) {
                options.setKeyCertOptions(KeyCertOptions.wrap((X509KeyManager) SSLUtils.keyManagers(config)[0]));
            }
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalArgumentException(
                    "cannot load the certificates for " + config.getMasterUrl() + ": " + e.getMessage(), e);
        }
        return options;
    }

    public CompletableFuture<Reply> send(Request request) {
        return send(request, DEADLINE);
    }

    /** The future completes on a Vert.x event loop, so its callbacks must not block. */
    @Override
    public CompletableFuture<Reply> send(Request request, Duration deadline) {
        var reply = new CompletableFuture<Reply>();
        long end = System.nanoTime() + Times.nanos(deadline);
        context.runOnContext(_ -> call(request, deadline, end, reply));
        return reply;
    }

    /**
     * Checks {@code end} again just before sending, so that a process that was paused sends no write after its Lease
     * has expired.
     */
    private void call(Request request, Duration deadline, long end, CompletableFuture<Reply> reply) {
        Future<HttpClientRequest> opened = open(requestClient, request, false);
        long timer = timer(Duration.ofNanos(end - System.nanoTime()), () -> {
            reply.complete(Reply.noResponse("the API server did not answer within " + GoDurations.format(deadline)));
            opened.onSuccess(HttpClientRequest::reset);
        });
        opened.compose(call -> {
                    if (call.version() == HttpVersion.HTTP_2 && pingedConnections.add(call.connection())) {
                        keepPinging(call.connection());
                    }
                    if (reply.isDone() || end - System.nanoTime() <= 0) {
                        call.reset();
                        return Future.failedFuture("it could not be sent within " + GoDurations.format(deadline));
                    }
                    return call.send(request.body());
                })
                .compose(response -> response.body().map(body -> new Reply(response.statusCode(), body.getBytes())))
                .otherwise(failure -> Reply.noResponse(Reply.describe(failure)))
                .onSuccess(answer -> {
                    vertx.cancelTimer(timer);
                    if (answer.status() == 401) {
                        tokens.expire();
                    }
                    reply.complete(answer);
                });
    }

    /**
     * Pings an HTTP/2 connection every 2 s, and closes it if a ping fails. A request that times out cannot tell a slow
     * server from a dead connection, and Vert.x would go on using a dead one from its pool
     * (https://github.com/fabric8io/kubernetes-client/issues/7450 and https://github.com/apache/druid/issues/18406).
     * The pings can go when Vert.x checks its pooled connections itself.
     */
    private void keepPinging(HttpConnection connection) {
        timer(PING_PERIOD, () -> {
            long overdue = timer(PING_DEADLINE, () -> {
                pingedConnections.remove(connection);
                connection.close();
            });
            connection.ping(Buffer.buffer(new byte[8])).onSuccess(_ -> {
                if (vertx.cancelTimer(overdue)) {
                    keepPinging(connection);
                }
            });
        });
    }

    /**
     * Starts a GET whose body is read as it arrives. The request must ask the server to end it after {@code lifetime}.
     */
    public ResponseStream stream(Request request, Duration lifetime) {
        var stream = new ResponseStream(lifetime, streamTimeouts.grace());
        boolean last = ThreadLocalRandom.current().nextInt(STREAMS_PER_CONNECTION) == 0;
        context.runOnContext(_ -> open(streamClient, request, last)
                .compose(call -> {
                    stream.onClose(() -> context.runOnContext(_ -> {
                        if (!stream.hasEnded()) {
                            call.connection().close();
                        }
                    }));
                    return call.send();
                })
                .onSuccess(stream::readFrom)
                .onFailure(stream::fail));
        return stream;
    }

    /** How long the next watch request should ask the server to keep its stream open. */
    public Duration nextStreamLifetime() {
        return streamTimeouts.nextLifetime();
    }

    public void register(ResumableWatch watch) {
        watches.add(watch);
    }

    public void unregister(ResumableWatch watch) {
        watches.remove(watch);
    }

    public void reconnectWatches() {
        watches.forEach(ResumableWatch::reconnect);
    }

    /**
     * Waits until every synced watch has delivered all writes made before that {@link System#nanoTime}. Returns false
     * on timeout.
     */
    public boolean catchUp(long since, Duration limit) throws InterruptedException {
        long end = System.nanoTime() + Times.nanos(limit);
        for (CountDownLatch caughtUp :
                watches.stream().map(watch -> watch.catchUp(since)).toList()) {
            if (!caughtUp.await(end - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                return false;
            }
        }
        return true;
    }

    @Override
    public void after(Duration delay, Runnable task) {
        timer(delay, task);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    private long timer(Duration delay, Runnable task) {
        return vertx.setTimer(Math.max(1, delay.toMillis()), _ -> task.run());
    }

    private Future<HttpClientRequest> open(HttpClient client, Request request, boolean lastOnConnection) {
        try {
            var options = new RequestOptions()
                    .setMethod(HttpMethod.valueOf(request.method()))
                    .setURI(url.getPath() + request.path())
                    .putHeader("User-Agent", userAgent)
                    .putHeader("Accept", request.accept())
                    .putHeader("Content-Type", request.contentType());
            if (lastOnConnection) {
                options.putHeader("Connection", "close");
            }
            String token = tokens.token();
            if (token != null) {
                options.putHeader("Authorization", "Bearer " + token);
            }
            return client.request(options);
        } catch (RuntimeException e) {
            return Future.failedFuture(e);
        }
    }

    @Override
    public void close() {
        requestClient.close();

        streamClient.close();
    }
}

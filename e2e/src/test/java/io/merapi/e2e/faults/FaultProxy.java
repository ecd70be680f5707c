package io.merapi.e2e.faults;

import io.merapi.api.Json;
import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.Pki;
import io.merapi.sandbox.config.Ports;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.NetSocket;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.streams.ReadStream;
import io.vertx.core.streams.WriteStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * An HTTPS proxy on loopback between the sandbox's services and its API server. A test uses it to fail, delay or hold
 * their requests, and to stall their watches.
 */
final class FaultProxy implements AutoCloseable {

    /** Broken connections are expected here, and Vert.x would log each one. */
    private static final Handler<Throwable> IGNORE_ERROR = _ -> {};

    /**
     * In responses, the proxy replaces this number by the string "bad", which has the same length. A service then
     * cannot parse the object that contains it.
     */
    static final int CORRUPTED_NUMBER = 77777;

    /** A request that has been received completely. It can be forwarded even after its sender has disconnected. */
    final class ProxiedRequest {
        private final HttpServerRequest request;
        private final Buffer body;

        private ProxiedRequest(HttpServerRequest request, Buffer body) {
            this.request = request;
            this.body = body;
        }

        String path() {
            return request.path();
        }

        boolean isWrite() {
            return !request.method().name().equals("GET");
        }

        boolean isBindOf(String pod) {
            return path().endsWith("/pods/" + pod + "/binding");
        }

        boolean isWatch() {
            return request.uri().contains("watch=true");
        }

        boolean isFrom(Component service) {
            return ("merapi-" + service).equals(request.getHeader("User-Agent"));
        }

        /** Only the Operator SDK's informers use WebSockets. */
        boolean isWebSocket() {
            return request.headers().contains("Upgrade");
        }

        void pass() {
            forward(this, reply -> sendResponse(this, reply));
        }

        void passWithDelay(Duration delay) {
            forward(this, reply -> {
                reply.pause();
                vertx.setTimer(delay.toMillis(), _ -> sendResponse(this, reply));
            });
        }

        /** Forwards the request, but answers the sender with a 504. */
        void passAndLoseResponse() {
            forward(this, reply -> reply.end().onComplete(_ -> fail(504)));
        }

        void fail(int status) {
            request.response()
                    .setStatusCode(status)
                    .putHeader("Content-Type", "application/json")
                    .end(Json.text(Map.of(
                            "kind", "Status", "apiVersion", "v1", "code", status, "message", "injected " + status)));
        }
    }

    private final Vertx vertx = Vertx.vertx();
    private final HttpClient upstream;
    private final int port;
    private final ApiServerRedirect redirect;
    private final Set<ProxiedRequest> watches = ConcurrentHashMap.newKeySet();
    private final Set<ProxiedRequest> stalledWatches = ConcurrentHashMap.newKeySet();
    private volatile Consumer<ProxiedRequest> interceptor = ProxiedRequest::pass;

    /** Starts the proxy, and restarts the services so that they use it. */
    FaultProxy(Cluster cluster, Component... services) throws IOException {
        var pki = new Pki(cluster.sandbox().dir());
        upstream = vertx.createHttpClient(
                new HttpClientOptions()
                        .setSsl(true)
                        .setTrustOptions(new PemTrustOptions()
                                .addCertPath(pki.caCertificate().toString()))
                        .setDefaultHost(Ports.HOST)
                        .setDefaultPort(cluster.sandbox().ports().of(Component.APISERVER)),
                new PoolOptions().setHttp1MaxSize(400));
        var options = new HttpServerOptions()
                .setSsl(true)
                .setUseAlpn(true)
                .setKeyCertOptions(new PemKeyCertOptions()
                        .setCertPath(pki.certificate().toString())
                        .setKeyPath(pki.key().toString()));
        port = vertx.createHttpServer(options)
                .connectionHandler(connection -> connection.exceptionHandler(IGNORE_ERROR))
                .requestHandler(this::receive)
                .listen(0, Ports.HOST)
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
        redirect = new ApiServerRedirect(cluster, port, services);
    }

    int port() {
        return port;
    }

    void intercept(Consumer<ProxiedRequest> interceptor) {
        this.interceptor = interceptor;
    }

    void stopIntercepting() {
        intercept(ProxiedRequest::pass);
    }

    /**
     * Stalls the matching watches, and returns them. They stay open, but deliver no more events and no end of stream.
     */
    List<ProxiedRequest> stallWatches(Predicate<ProxiedRequest> which) {
        List<ProxiedRequest> chosen = watches.stream().filter(which).toList();
        stalledWatches.addAll(chosen);
        return chosen;
    }

    boolean isOpen(ProxiedRequest watch) {
        return watches.contains(watch);
    }

    private void receive(HttpServerRequest request) {
        if (request.headers().contains("Upgrade")) {
            request.pause();
            interceptor.accept(new ProxiedRequest(request, Buffer.buffer()));
        } else {
            request.body().onSuccess(body -> interceptor.accept(new ProxiedRequest(request, body)));
        }
    }

    private void forward(ProxiedRequest call, Consumer<HttpClientResponse> onReply) {
        var options = new RequestOptions().setMethod(call.request.method()).setURI(call.request.uri());
        call.request.headers().forEach(header -> {
            if (!header.getKey().matches("(?i):.*|host|content-length|accept-encoding")
                    && (call.isWebSocket() || !header.getKey().equalsIgnoreCase("connection"))) {
                options.addHeader(header.getKey(), header.getValue());
            }
        });
        upstream.request(options)
                .map(sent -> sent.exceptionHandler(IGNORE_ERROR))
                .compose(sent -> call.isWebSocket() ? sent.connect() : sent.send(call.body))
                .map(reply -> reply.exceptionHandler(IGNORE_ERROR))
                .onSuccess(onReply::accept)
                .onFailure(_ -> call.request.connection().close());
    }

    private void sendResponse(ProxiedRequest call, HttpClientResponse reply) {
        HttpServerResponse response = call.request.response();
        if (response.closed()) {
            reply.request().reset();
            return;
        }
        response.setStatusCode(reply.statusCode());
        reply.headers().forEach(header -> {
            if (!header.getKey().matches("(?i)content-length|transfer-encoding")) {
                response.putHeader(header.getKey(), header.getValue());
            }
        });
        if (call.isWatch() && reply.statusCode() < 300) {
            watches.add(call);
        }
        if (reply.statusCode() == 101) {
            tunnel(call, reply.netSocket().pause());
        } else {
            response.setChunked(true).write("");
            response.closeHandler(_ -> {
                if (watches.remove(call)) {
                    reply.request().reset();
                }
            });
            copy(call, reply, response);
        }
    }

    private void tunnel(ProxiedRequest call, NetSocket server) {
        call.request.toNetSocket().onSuccess(client -> {
            client.handler(bytes -> {
                if (!stalledWatches.contains(call)) {
                    server.write(bytes);
                }
            });
            client.exceptionHandler(IGNORE_ERROR);
            client.closeHandler(_ -> {
                watches.remove(call);
                server.close();
            });
            copy(call, server, client);
        });
    }

    private void copy(ProxiedRequest call, ReadStream<Buffer> from, WriteStream<Buffer> to) {
        from.handler(bytes -> {
            if (!stalledWatches.contains(call)) {
                to.write(corrupt(bytes));
            }
        });
        from.endHandler(_ -> {
            if (!stalledWatches.contains(call)) {
                watches.remove(call);
                to.end();
            }
        });
        from.exceptionHandler(_ -> {
            if (!stalledWatches.contains(call)) {
                call.request.connection().close();
            }
        });
        from.resume();
    }

    private static Buffer corrupt(Buffer bytes) {
        String text = bytes.toString(StandardCharsets.ISO_8859_1);
        return Buffer.buffer(
                text.replace("\":" + CORRUPTED_NUMBER, "\":\"bad\"").getBytes(StandardCharsets.ISO_8859_1));
    }

    @Override
    public void close() throws IOException {
        redirect.close();
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }
}

package io.merapi.client.watch;

import io.fabric8.kubernetes.client.Config;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.StreamTimeouts;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Serves lists and watches on loopback, of objects that are only ever added. A kind is named by its plural. */
final class StubHttpServer implements AutoCloseable {
    /** The ways in which a server says that it cannot resume from a version. */
    enum Refusal {
        GONE_EVENT(200, 410),
        GONE_STATUS(410, 410),
        VERSION_AHEAD(200, 504);

        final int httpStatus;
        final int code;

        Refusal(int httpStatus, int code) {
            this.httpStatus = httpStatus;
            this.code = code;
        }
    }

    private record Item(String kind, String name, int version) {
        String json() {
            return "{\"metadata\":{\"name\":\"%s\",\"uid\":\"%s\",\"resourceVersion\":\"%d\"}}"
                    .formatted(name, name, version);
        }
    }

    private record Stream(String kind, HttpServerResponse response, Context context) {
        /** On the connection's own thread, so that no thread holds both its lock and ours. */
        void later(Consumer<HttpServerResponse> action) {
            context.runOnContext(_ -> action.accept(response));
        }
    }

    private final Vertx vertx = Vertx.vertx();
    private final int port;
    private final List<Item> items = new ArrayList<>();
    private final List<Stream> streams = new ArrayList<>();
    private final Map<String, Integer> streamsToSilence = new HashMap<>();
    private int version = 1;
    private int oldestVersion;
    private Refusal refusal = Refusal.GONE_EVENT;
    private final List<String> lists = new ArrayList<>();
    private int refused;
    private int connections;

    StubHttpServer() {
        port = vertx.createHttpServer()
                .connectionHandler(connection -> {
                    connection.exceptionHandler(_ -> {});
                    countConnection();
                })
                .requestHandler(this::serve)
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
    }

    ApiServerClient connect(StreamTimeouts timeouts) {
        Config config = Config.empty();
        config.setMasterUrl("http://127.0.0.1:" + port);
        return new ApiServerClient(vertx, config, "test", timeouts);
    }

    synchronized void add(String kind, String name) {
        var item = new Item(kind, name, ++version);
        items.add(item);
        streams.stream().filter(stream -> stream.kind().equals(kind)).forEach(stream -> send(stream, item));
    }

    /** The open stream of the kind stays open and shows nothing more, not even its end. So do the next {@code more}. */
    synchronized void silence(String kind, int more) throws InterruptedException {
        await(() -> streams.stream().anyMatch(stream -> stream.kind().equals(kind)));
        streams.removeIf(stream -> stream.kind().equals(kind));
        streamsToSilence.put(kind, more);
    }

    /** Closes the stream and adds this object, and then refuses to resume from any earlier version. */
    synchronized void restart(String kind, String added, Refusal refusal) throws InterruptedException {
        await(() -> !streams.isEmpty());
        streams.forEach(stream -> stream.later(HttpServerResponse::reset));
        streams.clear();
        add(kind, added);
        this.oldestVersion = version;
        this.refusal = refusal;
    }

    /** Ends the open stream normally, once there is one. */
    synchronized void endStream() throws InterruptedException {
        await(() -> !streams.isEmpty());
        end(streams.getFirst());
    }

    synchronized int lists() {
        return lists.size();
    }

    /** The label selector of each list, and the media type that it asked for. */
    synchronized List<String> listRequests() {
        return List.copyOf(lists);
    }

    synchronized int refused() {
        return refused;
    }

    synchronized int connections() {
        return connections;
    }

    private synchronized void countConnection() {
        connections++;
    }

    private synchronized void serve(HttpServerRequest request) {
        String kind = request.path().substring(request.path().lastIndexOf('/') + 1);
        List<Item> ofKind =
                items.stream().filter(item -> item.kind().equals(kind)).toList();
        if (request.getParam("watch") == null) {
            lists.add(request.getParam("labelSelector") + " " + request.getHeader("Accept"));
            request.response()
                    .end("{\"metadata\":{\"resourceVersion\":\"%d\"},\"items\":[%s]}"
                            .formatted(version, ofKind.stream().map(Item::json).collect(Collectors.joining(","))));
            return;
        }
        int from = Integer.parseInt(request.getParam("resourceVersion"));
        if (from < oldestVersion) {
            refused++;
            String status = "{\"kind\":\"Status\",\"message\":\"refused\",\"code\":" + refusal.code + "}";
            request.response()
                    .setStatusCode(refusal.httpStatus)
                    .end(refusal.httpStatus == 200 ? "{\"type\":\"ERROR\",\"object\":" + status + "}\n" : status);
            return;
        }
        var stream = new Stream(kind, request.response().setChunked(true), vertx.getOrCreateContext());
        stream.response().write("");
        if (streamsToSilence.merge(kind, -1, Integer::sum) < 0) {
            streams.add(stream);
            stream.response().closeHandler(_ -> forget(stream));
            ofKind.stream().filter(item -> item.version() > from).forEach(item -> send(stream, item));
            vertx.setTimer(1000L * Integer.parseInt(request.getParam("timeoutSeconds")), _ -> end(stream));
        }
        notifyAll();
    }

    private static void send(Stream stream, Item item) {
        stream.later(response -> response.write("{\"type\":\"ADDED\",\"object\":" + item.json() + "}\n"));
    }

    private synchronized boolean forget(Stream stream) {
        return streams.remove(stream);
    }

    private void end(Stream stream) {
        if (forget(stream)) {
            stream.later(HttpServerResponse::end);
        }
    }

    private void await(BooleanSupplier condition) throws InterruptedException {
        long end = System.nanoTime() + Duration.ofMinutes(1).toNanos();
        while (!condition.getAsBoolean()) {
            if (end - System.nanoTime() <= 0) {
                throw new AssertionError("the client did not open the watch that was expected");
            }
            TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
        }
    }

    @Override
    public void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }
}

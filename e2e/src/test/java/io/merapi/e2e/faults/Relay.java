package io.merapi.e2e.faults;

import io.merapi.sandbox.Ports;
import io.vertx.core.Vertx;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Passes TCP on to a port on loopback. It can lose a connection as a firewall does, telling neither end. */
final class Relay implements AutoCloseable {
    private final Vertx vertx = Vertx.vertx();
    private final NetClient upstream = vertx.createNetClient();
    private final Set<NetSocket> alive = ConcurrentHashMap.newKeySet();
    private final AtomicInteger accepted = new AtomicInteger();
    private final AtomicInteger abandoned = new AtomicInteger();
    private final int port;
    private volatile boolean deaf;

    Relay(int target) {
        port = vertx.createNetServer()
                .connectHandler(client -> accept(client, target))
                .listen(0, Ports.HOST)
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
    }

    int port() {
        return port;
    }

    int accepted() {
        return accepted.get();
    }

    void loseOpenConnections() {
        alive.clear();
    }

    /** Answers no handshake, until a client has given one up. */
    void stallHandshakes() {
        deaf = true;
    }

    /** How many lost or stalled connections their clients have closed. */
    int abandoned() {
        return abandoned.get();
    }

    private void accept(NetSocket client, int target) {
        accepted.incrementAndGet();
        if (!deaf) {
            alive.add(client);
        }
        client.pause();
        upstream.connect(target, Ports.HOST).onFailure(_ -> client.close()).onSuccess(server -> {
            copy(client, client, server);
            copy(client, server, client);
            server.endHandler(_ -> {
                if (alive.contains(client)) {
                    client.close();
                }
            });
            client.endHandler(_ -> {
                if (!alive.remove(client)) {
                    abandoned.incrementAndGet();
                    deaf = false;
                }
                server.close();
            });
            client.resume();
        });
    }

    private void copy(NetSocket client, NetSocket from, NetSocket to) {
        from.exceptionHandler(_ -> from.close()).handler(bytes -> {
            if (alive.contains(client)) {
                to.write(bytes);
            }
        });
    }

    @Override
    public void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }
}

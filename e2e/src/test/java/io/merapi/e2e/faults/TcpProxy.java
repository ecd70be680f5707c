package io.merapi.e2e.faults;

import io.merapi.sandbox.config.Ports;
import io.vertx.core.Vertx;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A TCP proxy to a loopback port. It can drop all traffic of a connection without closing it, as a firewall does. */
final class TcpProxy implements AutoCloseable {
    private final Vertx vertx = Vertx.vertx();
    private final NetClient upstream = vertx.createNetClient();
    private final Set<NetSocket> alive = ConcurrentHashMap.newKeySet();
    private final AtomicInteger acceptedConnections = new AtomicInteger();
    private final AtomicInteger abandonedConnections = new AtomicInteger();
    private final int port;
    private volatile boolean stallsHandshakes;

    TcpProxy(int target) {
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

    int acceptedConnections() {
        return acceptedConnections.get();
    }

    void blackholeOpenConnections() {
        alive.clear();
    }

    /** Drops the traffic of new connections, so that TLS handshakes hang, until a client closes one of them. */
    void stallHandshakes() {
        stallsHandshakes = true;
    }

    /** The number of blackholed or stalled connections that their clients have closed. */
    int abandonedConnections() {
        return abandonedConnections.get();
    }

    private void accept(NetSocket client, int target) {
        acceptedConnections.incrementAndGet();
        if (!stallsHandshakes) {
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
                    abandonedConnections.incrementAndGet();
                    stallsHandshakes = false;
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

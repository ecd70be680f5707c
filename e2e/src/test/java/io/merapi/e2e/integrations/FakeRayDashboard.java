package io.merapi.e2e.integrations;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.merapi.api.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;

/**
 * Answers the requests that KubeRay sends to the dashboard of a head pod, since that pod is only simulated. KubeRay
 * reaches it through HTTP_PROXY.
 */
final class FakeRayDashboard implements AutoCloseable {
    private final HttpServer server;
    private volatile String job = "RUNNING";

    FakeRayDashboard() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, "/", this::answer);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    void finishJob() {
        job = "SUCCEEDED";
    }

    private void answer(HttpExchange exchange) throws IOException {
        byte[] body = Json.text(
                        exchange.getRequestURI().getPath().startsWith("/api/jobs/")
                                ? Map.of("status", job)
                                : Map.of("applications", Map.of("echo", Map.of("status", "RUNNING"))))
                .getBytes(UTF_8);
        try (exchange) {
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}

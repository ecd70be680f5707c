package io.merapi.cli.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP server of the dashboard's page and data. Checking the Host header keeps other web sites out (DNS rebinding),
 * and a secret path keeps out the machine's other users.
 */
public final class DashboardServer {
    private static final Map<String, String> CONTENT_TYPES =
            Map.of("index.html", "text/html", "page.css", "text/css", "page.js", "text/javascript");

    private final String secretPath = "/" + UUID.randomUUID() + "/";
    private final Supplier<ClusterWatchCache.PageData> pageData;
    private ClusterWatchCache.@Nullable PageData lastPageData;
    private long version;

    private DashboardServer(Supplier<ClusterWatchCache.PageData> pageData) {
        this.pageData = pageData;
    }

    /** Starts the server, and returns the page's URL. */
    public static String serve(int port, Supplier<ClusterWatchCache.PageData> pageData) {
        var dashboard = new DashboardServer(pageData);
        try {
            HttpServer server = HttpServer.create(
                    new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port), 0, "/", dashboard::handle);
            server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
            server.start();
            return "http://127.0.0.1:" + server.getAddress().getPort() + dashboard.secretPath;
        } catch (IOException e) {
            throw new CommandException("cannot listen on port " + port + ": " + e.getMessage(), e);
        }
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getRawPath();
            // Any port is accepted, because the user may come through an ssh tunnel.
            if (!String.valueOf(exchange.getRequestHeaders().getFirst("Host"))
                    .matches("(?i)(127\\.0\\.0\\.1|localhost|\\[::1])(:\\d+)?")) {
                sendError(exchange, 403, "This page answers only to localhost.");
            } else if (!exchange.getRequestMethod().equals("GET")) {
                sendError(exchange, 405, "This page is read-only.");
            } else if (path.length() < secretPath.length()
                    || !MessageDigest.isEqual(
                            secretPath.getBytes(UTF_8),
                            path.substring(0, secretPath.length()).getBytes(UTF_8))) {
                sendError(exchange, 404, "Open the address that kubectl merapi dashboard printed.");
            } else {
                handle(exchange, WireValues.textOr(path.substring(secretPath.length()), "index.html"));
            }
        }
    }

    private void handle(HttpExchange exchange, String name) throws IOException {
        String type = CONTENT_TYPES.get(name);
        if (name.equals("state")) {
            sendPageData(exchange);
        } else if (type == null) {
            sendError(exchange, 404, "There is no such file.");
        } else {
            try (InputStream file = requireNonNull(DashboardServer.class.getResourceAsStream(name))) {
                send(exchange, 200, type, file.readAllBytes());
            }
        }
    }

    private void sendPageData(HttpExchange exchange) throws IOException {
        ClusterWatchCache.PageData data = pageData.get();
        String tag = etag(data);
        exchange.getResponseHeaders().set("ETag", tag);
        if (tag.equals(exchange.getRequestHeaders().getFirst("If-None-Match"))) {
            exchange.sendResponseHeaders(304, -1);
        } else {
            send(exchange, 200, "application/json", Json.bytes(data));
        }
    }

    private synchronized String etag(ClusterWatchCache.PageData data) {
        version += data.equals(lastPageData) ? 0 : 1;
        lastPageData = data;
        return "\"" + version + "\"";
    }

    private static void sendError(HttpExchange exchange, int status, String message) throws IOException {
        send(exchange, status, "text/plain", message.getBytes(UTF_8));
    }

    private static void send(HttpExchange exchange, int status, String type, byte[] body) throws IOException {
        Map.of(
                        "Content-Type",
                        type + "; charset=utf-8",
                        "Cache-Control",
                        "no-store",
                        "X-Content-Type-Options",
                        "nosniff",
                        "Referrer-Policy",
                        "no-referrer",
                        "Content-Security-Policy",
                        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-ancestors 'none'")
                .forEach(exchange.getResponseHeaders()::set);
        exchange.sendResponseHeaders(status, body.length);
        exchange.getResponseBody().write(body);
    }
}

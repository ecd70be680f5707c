package io.merapi.cli.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP server of the dashboard's page and data. Checking the Host header keeps other web sites out (DNS rebinding),
 * and a secret path keeps out the machine's other users.
 */
public final class DashboardServer implements AutoCloseable {
    /** A file of the page's folder or of a folder in it. The pattern allows no "..", and no class file. */
    private static final Pattern FILE_NAME = Pattern.compile("[\\w-]+(?:/[\\w-]+)?\\.(html|css|js)");

    private static final Map<String, String> CONTENT_TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript");

    /** Answers the requests for one path. It is called on several threads at once. */
    public interface Route {
        /**
         * Returns a {@link JsonBody}, or a value to send as JSON, whose type NativeTypes must name.
         *
         * @param query the decoded query parameters
         * @throws CommandException if it cannot answer. The page gets the message with the status 400
         */
        Object answer(Map<String, String> query);
    }

    private final String secretPath = "/" + UUID.randomUUID() + "/";
    private final Map<String, Route> routes;
    private final HttpServer server;

    /** Starts the server. The routes' paths are relative to its {@link #url}. */
    DashboardServer(int port, Map<String, Route> routes) {
        this.routes = routes;
        try {
            server = HttpServer.create(
                    new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port), 0, "/", this::handle);
        } catch (IOException e) {
            throw new CommandException("cannot listen on port " + port + ": " + e.getMessage(), e);
        }
        // Platform threads, so that a long computation for one route cannot keep the status from being answered.
        server.setExecutor(
                Executors.newCachedThreadPool(Thread.ofPlatform().daemon().factory()));
        server.start();
    }

    /** The page's URL, which ends in a slash. */
    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + secretPath;
    }

    @Override
    public void close() {
        server.stop(0);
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
        Route route = routes.get(name);
        if (route == null) {
            sendFile(exchange, name);
            return;
        }
        try {
            Object answer = route.answer(parseQuery(exchange.getRequestURI().getRawQuery()));
            sendJson(exchange, answer instanceof JsonBody body ? body : new JsonBody(answer));
        } catch (CommandException e) {
            sendError(exchange, 400, String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            sendError(exchange, 500, "kubectl merapi dashboard failed: " + e);
        }
    }

    /** Of two parameters with the same name, the first wins, as in the browser's URLSearchParams.get. */
    private static Map<String, String> parseQuery(@Nullable String rawQuery) {
        Map<String, String> query = new HashMap<>();
        for (String parameter : WireValues.splitList(requireNonNullElse(rawQuery, ""), "&")) {
            String[] parts = parameter.split("=", 2);
            query.putIfAbsent(
                    URLDecoder.decode(parts[0], UTF_8), parts.length == 1 ? "" : URLDecoder.decode(parts[1], UTF_8));
        }
        return query;
    }

    private static void sendFile(HttpExchange exchange, String name) throws IOException {
        Matcher fileName = FILE_NAME.matcher(name);
        try (InputStream file = fileName.matches() ? DashboardServer.class.getResourceAsStream(name) : null) {
            if (file == null) {
                sendError(exchange, 404, "There is no such file.");
            } else {
                send(exchange, 200, requireNonNull(CONTENT_TYPES.get(fileName.group(1))), file.readAllBytes());
            }
        }
    }

    private static void sendJson(HttpExchange exchange, JsonBody body) throws IOException {
        Headers request = exchange.getRequestHeaders();
        exchange.getResponseHeaders().set("ETag", body.etag());
        if (body.etag().equals(request.getFirst("If-None-Match"))) {
            exchange.sendResponseHeaders(304, -1);
        } else if (String.valueOf(request.getFirst("Accept-Encoding")).contains("gzip")) {
            exchange.getResponseHeaders().set("Content-Encoding", "gzip");
            send(exchange, 200, "application/json", body.gzipped());
        } else {
            send(exchange, 200, "application/json", body.plain());
        }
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

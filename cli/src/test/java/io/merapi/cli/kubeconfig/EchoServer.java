package io.merapi.cli.kubeconfig;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsExchange;
import com.sun.net.httpserver.HttpsParameters;
import com.sun.net.httpserver.HttpsServer;
import io.merapi.api.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.concurrent.Executors;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLPeerUnverifiedException;

/**
 * An HTTPS server on loopback that answers with what it saw of the request: {@code path}, {@code sni}, {@code
 * clientName}, and each header under its lower-case name. It answers 401 to the token "expired".
 */
final class EchoServer implements AutoCloseable {
    private final HttpsServer server;

    EchoServer(SSLContext tls) throws IOException {
        server = HttpsServer.create(
                new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0, "/", EchoServer::echo);
        server.setHttpsConfigurator(new HttpsConfigurator(tls) {
            @Override
            public void configure(HttpsParameters connection) {
                SSLParameters parameters = tls.getDefaultSSLParameters();
                parameters.setWantClientAuth(true);
                connection.setSSLParameters(parameters);
            }
        });
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.start();
    }

    int port() {
        return server.getAddress().getPort();
    }

    String url() {
        return "https://127.0.0.1:" + port();
    }

    /** Answers the paths under {@code prefix} in another way. */
    void serve(String prefix, HttpHandler handler) {
        server.createContext(prefix, handler);
    }

    static void reply(HttpExchange exchange, int status, Object body) throws IOException {
        try (exchange) {
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(body.toString().getBytes(UTF_8));
        }
    }

    private static void echo(HttpExchange exchange) throws IOException {
        ObjectNode seen = Json.object().put("path", exchange.getRequestURI().toString());
        exchange.getRequestHeaders()
                .forEach((name, values) -> seen.put(name.toLowerCase(Locale.ROOT), String.join(",", values)));
        var session = (ExtendedSSLSession) ((HttpsExchange) exchange).getSSLSession();
        session.getRequestedServerNames().forEach(name -> seen.put("sni", ((SNIHostName) name).getAsciiName()));
        try {
            seen.put("clientName", session.getPeerPrincipal().getName());
        } catch (SSLPeerUnverifiedException noClientCertificate) {
            seen.put("clientName", "");
        }
        reply(exchange, seen.path("authorization").asText().equals("Bearer expired") ? 401 : 200, seen);
    }

    @Override
    public void close() {
        server.stop(0);
    }
}

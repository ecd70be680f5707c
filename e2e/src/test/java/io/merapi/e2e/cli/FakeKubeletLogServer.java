package io.merapi.e2e.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import io.merapi.api.Json;
import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.config.Pki;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;

/** Serves the kubelet's container log endpoint, which the sandbox's fake kubelet lacks. Each pod's log is one line. */
final class FakeKubeletLogServer implements AutoCloseable {
    private final Cluster cluster;
    private final HttpsServer server;

    FakeKubeletLogServer(Cluster cluster) throws Exception {
        this.cluster = cluster;
        var pki = new Pki(cluster.sandbox().dir());
        Config tls = Config.empty();
        tls.setClientCertFile(pki.certificate().toString());
        tls.setClientKeyFile(pki.key().toString());
        tls.setClientKeyAlgo("EC");
        var context = SSLContext.getInstance("TLS");
        context.init(SSLUtils.keyManagers(tls), null, null);
        server = HttpsServer.create(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, "/containerLogs/", exchange -> {
                    try (exchange) {
                        exchange.sendResponseHeaders(200, 0);
                        exchange.getResponseBody()
                                .write(("I am "
                                                + Path.of(exchange.getRequestURI()
                                                                .getPath())
                                                        .getName(2) + "\n")
                                        .getBytes(UTF_8));
                    }
                });
        server.setHttpsConfigurator(new HttpsConfigurator(context));
        server.start();
    }

    void serve(String node) {
        cluster.kubectl(
                        "patch",
                        "node",
                        node,
                        "--subresource=status",
                        "--type=merge",
                        "--patch",
                        Json.text(Map.of(
                                "status",
                                Map.of(
                                        "addresses",
                                        List.of(Map.of("type", "InternalIP", "address", "127.0.0.1")),
                                        "daemonEndpoints",
                                        Map.of(
                                                "kubeletEndpoint",
                                                Map.of(
                                                        "Port",
                                                        server.getAddress().getPort()))))))
                .orThrow();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}

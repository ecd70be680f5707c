package io.merapi.sandbox.kubelet;

import com.sun.net.httpserver.HttpServer;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.sandbox.config.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;

/**
 * Runs {@link FakeKubelet} as a process. The arguments are the path of a kubeconfig and the port for {@code /healthz}.
 */
public final class KubeletMain {
    private KubeletMain() {}

    public static void main(String[] arguments) throws IOException {
        var kubelet = new FakeKubelet(KubeconfigFile.read(Path.of(arguments[0])));
        HttpServer health = HttpServer.create(
                new InetSocketAddress(InetAddress.ofLiteral(Ports.HOST), Integer.parseInt(arguments[1])), 0);
        health.createContext("/healthz", exchange -> {
            try (exchange) {
                exchange.sendResponseHeaders(kubelet.synced() ? 200 : 503, -1);
            }
        });
        health.start();
    }
}

package io.merapi.sandbox.kubelet;

import com.sun.net.httpserver.HttpServer;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.sandbox.config.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;

/** The stand-in kubelet as a process. Its arguments are a kubeconfig, and the port on which to say that it is ready. */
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

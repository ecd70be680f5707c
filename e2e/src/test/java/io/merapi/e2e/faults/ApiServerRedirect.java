package io.merapi.e2e.faults;

import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;

/** Rewrites services' kubeconfigs so that they reach the API server through a proxy on another loopback port. */
final class ApiServerRedirect implements AutoCloseable {
    private final Cluster cluster;
    private final Map<Component, String> kubeconfigs = new EnumMap<>(Component.class);

    /** Restarts each service, and waits until it is ready. */
    ApiServerRedirect(Cluster cluster, int port, Component... services) throws IOException {
        this.cluster = cluster;
        String server = cluster.sandbox().ports().url(Component.APISERVER);
        for (Component service : services) {
            Path file = cluster.sandbox().dir().kubeconfig(service);
            kubeconfigs.put(service, Files.readString(file));
            Files.writeString(file, kubeconfigs.get(service).replace(server, Ports.https(port)));
            cluster.kill(service);
            cluster.start(service);
        }
    }

    /** Restores the kubeconfigs, and leaves the services stopped. The next test starts them again. */
    @Override
    public void close() throws IOException {
        for (var service : kubeconfigs.entrySet()) {
            cluster.kill(service.getKey());
            Files.writeString(cluster.sandbox().dir().kubeconfig(service.getKey()), service.getValue());
        }
    }
}

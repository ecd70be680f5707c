package io.merapi.cli.apiserver;

import io.fabric8.kubernetes.client.Config;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The proxy through which the API server is reached. */
final class Proxies {
    private Proxies() {}

    static Optional<InetSocketAddress> of(Config config) {
        String host = String.valueOf(URI.create(config.getMasterUrl()).getHost());
        return Optional.ofNullable(config.getHttpsProxy())
                .filter(proxy -> !proxy.isEmpty()
                        && !isDirect(
                                host,
                                Stream.ofNullable(config.getNoProxy())
                                        .flatMap(Arrays::stream)
                                        .toList()))
                .map(proxy -> URI.create(proxy.contains("://") ? proxy : "http://" + proxy))
                .map(proxy -> new InetSocketAddress(proxy.getHost(), proxy.getPort() < 0 ? 80 : proxy.getPort()));
    }

    static boolean isDirect(String host, List<String> noProxy) {
        return host.equals("localhost")
                || host.startsWith("127.")
                || noProxy.stream().anyMatch(rule -> covers(rule.strip(), host));
    }

    /** A name covers itself and those below it. With a dot before it, it covers only those below. */
    private static boolean covers(String rule, String host) {
        return !rule.isEmpty()
                && (rule.equals("*") || host.equals(rule) || host.endsWith(rule.startsWith(".") ? rule : "." + rule));
    }
}

package io.merapi.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;

/** Reads one service's HTTP endpoints, its metrics, and what it has logged during the current test. */
public final class ServiceProbe {
    private final Sandbox sandbox;
    private final Component service;
    private final int logLengthAtStart;

    ServiceProbe(Sandbox sandbox, Component service) {
        this.sandbox = sandbox;
        this.service = service;
        this.logLengthAtStart =
                Files.exists(sandbox.dir().log(service)) ? wholeLog().length() : 0;
    }

    public HttpResponse<String> http(String path) {
        return Cluster.unchecked(() -> sandbox.get(service, path));
    }

    public String metrics() {
        return http("/metrics").body();
    }

    /** The sum of the metric's series that have all these labels, each given as {@code key="value"}. */
    public double metric(String name, String... labels) {
        List<String> series = metrics()
                .lines()
                .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
                .filter(line -> Arrays.stream(labels).allMatch(line::contains))
                .toList();
        assertThat(series).as("series of %s with %s", name, List.of(labels)).isNotEmpty();
        return series.stream()
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }

    public String log() {
        return wholeLog().substring(logLengthAtStart);
    }

    private String wholeLog() {
        return sandbox.dir().logTail(service, Integer.MAX_VALUE);
    }
}

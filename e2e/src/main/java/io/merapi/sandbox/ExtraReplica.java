package io.merapi.sandbox;

import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.Pki;
import io.merapi.sandbox.config.Ports;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/**
 * An additional replica of one of a sandbox's services, for example to test leader election. It is a child of this
 * process, and {@code ./dev down} does not know of it.
 */
public final class ExtraReplica implements AutoCloseable {
    private final Sandbox sandbox;
    private final Process process;
    private final Ports ports;
    private final Path log;
    private Duration startupTime = Duration.ZERO;

    private ExtraReplica(Sandbox sandbox, Process process, Ports ports, Path log) {
        this.sandbox = sandbox;
        this.process = process;
        this.ports = ports;
        this.log = log;
    }

    /** Starts the replica, and returns once it is ready, as the leader or as a standby. */
    public static ExtraReplica start(Sandbox sandbox, Component service, String name, Map<String, String> settings)
            throws IOException {
        SandboxDir dir = sandbox.dir();
        LaunchSpec launchSpec =
                new LaunchSpecFactory(dir, sandbox.settings(), sandbox.ports(), new Pki(dir)).replica(service, name);
        Ports ports = Ports.findFree();
        Path log = dir.log(service).resolveSibling(service + "-" + name + ".log");
        ProcessBuilder builder =
                ComponentProcesses.processBuilder(dir, launchSpec.command(), launchSpec.environment(), log);
        builder.environment().put("QUARKUS_HTTP_PORT", Integer.toString(ports.first()));
        builder.environment().put("QUARKUS_HTTP_SSL_PORT", Integer.toString(ports.webhooks()));
        builder.environment().putAll(settings);
        long launched = System.nanoTime();
        var replica = new ExtraReplica(sandbox, builder.start(), ports, log);
        if (!Await.isTrueWithin(
                        Await.STARTUP_TIMEOUT,
                        Duration.ofMillis(20),
                        () -> !replica.process.isAlive() || replica.isReady())
                || !replica.process.isAlive()) {
            replica.process.destroyForcibly();
            throw new SandboxException(service + " " + name + " did not get ready:\n" + replica.log());
        }
        replica.startupTime = Duration.ofNanos(System.nanoTime() - launched);
        return replica;
    }

    /** The time from the launch of the process until its readiness probe first succeeded. */
    public Duration startupTime() {
        return startupTime;
    }

    /** Whether the replica reports in its {@code merapi_leader} metric that it is the leader. */
    public boolean isLeader() throws InterruptedException {
        return get("/metrics").orElse("").lines().anyMatch("merapi_leader 1.0"::equals);
    }

    public boolean isReady() throws InterruptedException {
        return get("/q/health/ready").isPresent();
    }

    public int webhookPort() {
        return ports.webhooks();
    }

    public Process process() {
        return process;
    }

    public String log() throws IOException {
        return Files.readString(log);
    }

    private Optional<String> get(String path) throws InterruptedException {
        try {
            var request = HttpRequest.newBuilder(URI.create("http://" + Ports.HOST + ":" + ports.first() + path))
                    .build();
            return Optional.of(sandbox.http().send(request, HttpResponse.BodyHandlers.ofString()))
                    .filter(reply -> reply.statusCode() == 200)
                    .map(HttpResponse::body);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Sends SIGTERM, and waits for the process to exit. */
    @Override
    public void close() {
        process.destroy();
        if (!Await.isTrueWithin(Await.STARTUP_TIMEOUT, () -> !process.isAlive())) {
            process.destroyForcibly();
            throw new SandboxException("a replica ignored SIGTERM; see " + log);
        }
    }
}

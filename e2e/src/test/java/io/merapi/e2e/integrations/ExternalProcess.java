package io.merapi.e2e.integrations;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.config.Component;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A third-party program that runs during one test. Its log is written next to the sandbox's logs. */
record ExternalProcess(Process process) implements AutoCloseable {
    static ExternalProcess start(
            IntegrationFixture fixture, String name, Map<String, String> environment, List<String> command) {
        Path log = fixture.cluster()
                .sandbox()
                .dir()
                .log(Component.SCHEDULER)
                .resolveSibling(name + "-" + fixture.cluster().namespace() + ".log");
        try {
            return new ExternalProcess(IntegrationFixture.processBuilder(environment, command)
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Returns a file in the folder MERAPI_CLIENTS, which holds the real operators. Skips the test if that variable is
     * not set.
     */
    static Path suppliedFile(String name) {
        String folder = System.getenv("MERAPI_CLIENTS");
        assumeTrue(
                folder != null && !folder.isEmpty(),
                "MERAPI_CLIENTS names no folder of real controllers; see docs/tasks/other-clients.md");
        return Path.of(folder, name).toAbsolutePath();
    }

    /** Installs a real controller's CRDs, and starts it as the administrator. */
    static ExternalProcess startController(
            IntegrationFixture fixture, String name, Map<String, String> own, String... arguments) {
        Cluster cluster = fixture.cluster();
        String crds = suppliedFile("crds/" + name).toString();
        cluster.kubectl("apply", "--server-side", "--force-conflicts", "-f", crds)
                .orThrow();
        cluster.eventually(() -> cluster.kubectl("wait", "--for=condition=Established", "-f", crds)
                .orThrow());
        var environment = new HashMap<>(own);
        environment.put("KUBECONFIG", cluster.sandbox().dir().kubeconfig().toString());
        return start(
                fixture,
                name,
                environment,
                Stream.concat(Stream.of(suppliedFile("bin/" + name).toString()), Stream.of(arguments))
                        .toList());
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}

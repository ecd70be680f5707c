package io.merapi.e2e.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Json;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.host.Executables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Runs the real kube-scheduler with the administrator's kubeconfig. It listens on no port. */
final class KubeSchedulerProcess implements AutoCloseable {
    private final Path log;
    private final Process process;
    private final Thread onExit;

    /** The feature gates may be empty. The settings are added to its KubeSchedulerConfiguration. */
    KubeSchedulerProcess(SandboxDir dir, String featureGates, String settings) throws IOException {
        Path config = Files.writeString(dir.path().resolve("kube-scheduler.yaml"), """
            apiVersion: kubescheduler.config.k8s.io/v1
            kind: KubeSchedulerConfiguration
            clientConnection: {kubeconfig: %s, qps: 5000, burst: 5000}
            leaderElection: {leaderElect: false}
            percentageOfNodesToScore: 100
            parallelism: 2
            %s
            """.formatted(
                        Json.text(dir.kubeconfig().toString()), settings));
        log = dir.log(Component.SCHEDULER).resolveSibling("kube-scheduler.log");
        var builder = new ProcessBuilder(
                        Executables.require("kube-scheduler").toString(),
                        "--config=" + config,
                        "--feature-gates=" + featureGates,
                        "--secure-port=0")
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        // These variables could point it at another cluster or a proxy.
        builder.environment().keySet().removeIf(name -> name.matches("(?i)KUBE.*|.*_PROXY"));
        process = builder.start();
        onExit = new Thread(process::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(onExit);
    }

    void assertAlive() {
        assertThat(process.isAlive())
                .withFailMessage("kube-scheduler ended; see %s", log)
                .isTrue();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
        Runtime.getRuntime().removeShutdownHook(onExit);
    }
}

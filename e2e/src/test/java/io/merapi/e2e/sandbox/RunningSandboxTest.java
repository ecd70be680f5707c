package io.merapi.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A sandbox that {@code ./dev up} has left running: its files, ports and accounts, and stopping and starting its
 * components.
 */
@Tag("e2e")
class RunningSandboxTest {
    @TempDir
    static Path folder;

    private static DevRunner dev;

    @BeforeAll
    static void up() {
        dev = new DevRunner(folder.resolve("it's a sandbox"));
        dev.run("up").orThrow();
    }

    @AfterAll
    static void down() {
        dev.run("down").orThrow();
    }

    @ParameterizedTest
    @ValueSource(strings = {"etcd", "apiserver", "admission", "controller", "scheduler"})
    void eachServiceHasALogAndAPid(String service) throws IOException {
        assertThat(dev.dir().resolve("logs/" + service + ".log")).isNotEmptyFile();
        assertThat(dev.processes()).contains(dev.pid(service));
    }

    @Test
    void theQueuesAreOpenAndWeighted() {
        assertThat(dev.shell(
                                "kubectl get queue -o jsonpath='{range .items[*]}{.metadata.name} {.spec.weight} {.status.state}{\"\\n\"}{end}'")
                        .lines())
                .contains("ml-training 4 Open", "inference 3 Open", "batch-jobs 2 Open", "default 1 Open");
    }

    @Test
    void theFirstExampleRuns() {
        assertThat(
                        dev.shell(
                                "kubectl create -f examples/job.yaml; kubectl wait vcjob/hello --for=jsonpath={.status.state.phase}=Running --timeout=2m"))
                .contains("condition met");
    }

    @Test
    void listensOnLoopbackOnly() throws IOException {
        Set<String> sockets = new HashSet<>();
        for (long pid : dev.processes()) {
            CommandResult links = CommandResult.run(
                    new ProcessBuilder("find", "/proc/" + pid + "/fd", "-type", "l", "-printf", "%l\\n"), "");
            sockets.addAll(links.stdout().lines().toList());
        }
        var addresses = new ArrayList<String>();
        for (Path table : Stream.of("tcp", "tcp6")
                .map(Path.of("/proc/net")::resolve)
                .filter(Files::exists)
                .toList()) {
            Files.readAllLines(table).stream()
                    .map(row -> row.strip().split("\\s+", -1))
                    .filter(row -> row[3].equals("0A") && sockets.contains("socket:[" + row[9] + "]"))
                    .forEach(listening -> addresses.add(listening[1]));
        }

        assertThat(addresses)
                .hasSizeGreaterThanOrEqualTo(7)
                .allSatisfy(address -> assertThat(address).contains("0100007F:"));
    }

    @Test
    void aServiceIsNoAdministrator() {
        assertThat(
                        dev.shell(
                                "export KUBECONFIG=\"${KUBECONFIG%/*}/state/scheduler.kubeconfig\"; kubectl auth whoami; kubectl auth can-i get secrets || true"))
                .contains("system:serviceaccount:merapi-system:merapi-scheduler")
                .endsWith("no\n");
    }

    @Test
    void aSecondUpLeavesItAlone() {
        List<Long> before = dev.processes();

        CommandResult second = dev.run("up");

        assertThat(second.exitCode()).isEqualTo(1);
        assertThat(second.stderr()).contains("already running");
        assertThat(dev.processes()).isEqualTo(before);
    }

    @ParameterizedTest
    @ValueSource(strings = {"etcd", "apiserver"})
    void theControlPlaneStopsAndStartsWithItsData(String service) throws IOException {
        long pid = dev.pid(service);

        dev.run("stop", service).orThrow();
        assertThat(dev.processes()).doesNotContain(pid);
        dev.run("start", service).orThrow();

        assertThat(dev.shell("kubectl get nodes")).contains("khelben");
    }

    @Test
    void aKilledServiceStartsAgain() throws IOException {
        long killed = dev.pid("scheduler");
        dev.shell("kill -9 " + killed);

        dev.run("start", "scheduler").orThrow();

        assertThat(dev.processes()).contains(dev.pid("scheduler")).doesNotContain(killed);
    }

    @Test
    void anotherSandboxComesAndGoesBesideIt() throws IOException {
        var other = new DevRunner(folder.resolve("other"));
        Path conf = Files.copy(ProjectPaths.current().example("homelab/scheduler.conf"), folder.resolve("my.conf"));
        Process unrelated = new ProcessBuilder("sleep", "infinity").start();
        try {
            other.run("up", "--nodes", "none", "--scheduler-conf", conf.toString())
                    .orThrow();
            assertThat(other.shell("kubectl get nodes,queues -o name").lines())
                    .containsExactly("queue.scheduling.volcano.sh/default", "queue.scheduling.volcano.sh/root");

            Files.writeString(conf, "actions: allocote\n");
            Await.atMost(Await.STARTUP_TIMEOUT)
                    .untilAsserted(() -> assertThat(other.dir().resolve("logs/scheduler.log"))
                            .content()
                            .contains("allocote"));

            Files.writeString(other.dir().resolve("pids/scheduler.pid"), unrelated.pid() + "\n");
            other.run("down").orThrow();

            assertThat(other.processes()).isEmpty();
            assertThat(unrelated.isAlive())
                    .as("a stranger with a pid from a pid file is alive")
                    .isTrue();
            assertThat(dev.shell("kubectl get nodes")).contains("khelben");
        } finally {
            unrelated.destroy();
            other.run("down");
        }
    }
}

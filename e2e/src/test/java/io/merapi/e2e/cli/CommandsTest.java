package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.NodeFixture;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.InitialObjects;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands of {@code kubectl merapi} and {@code kubectl create vcjob}, run in a shell against the sandbox. */
@EndToEnd
class CommandsTest {
    private final Cluster cluster;
    private final Workloads workloads;
    private final UserShell shell;

    CommandsTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.shell = UserShell.of(cluster, folder);
    }

    @Test
    void createNeedsNoGpuKind() {
        cluster.add(
                NodeFixture.node("plain")
                        .resource("nvidia.com/gpu", 8)
                        .taint("nvidia.com/gpu", "present", "NoSchedule"),
                NodeFixture.node("mig")
                        .resource("nvidia.com/mig-3g.20gb", 2)
                        .label("nvidia.com/gpu.product", "NVIDIA-A100-SXM4-40GB")
                        .label("nvidia.com/mig-3g.20gb.memory", "19968"));
        String create = "kubectl create vcjob --image pytorch ";
        cluster.eventually(() -> {
            assertThat(shell.tryRun(create + "probe --gpus 8 --dry-run=server").stderr())
                    .isEmpty();
            assertThat(shell.tryRun(create + "probe --gpu-memory 30Gi --dry-run=server")
                            .stderr())
                    .contains("nvidia-a100-sxm4-40gb-mig-3g-20gb with 19968Mi");
        });

        shell.run(create + "train --gpus 8");
        shell.run(create + "serve --gpu-memory 10Gi");

        workloads.awaitBound("train", 1);
        workloads.awaitBound("serve", 1);
        assertThat(workloads.nodesOf("train")).containsExactly("plain");
        assertThat(cluster.pod("serve-worker-0")
                        .getSpec()
                        .getContainers()
                        .getFirst()
                        .getEnv())
                .extracting(variable -> variable.getName() + "=" + variable.getValue())
                .startsWith("MERAPI_GPU_MEMORY_BYTES=20937965568", "MERAPI_GPU_MEMORY_FRACTION=1");
        cluster.eventually(() -> assertThat(cluster.queue("default").getStatus().allocated())
                .containsEntry("merapi.io/gpu", new Quantity("8429m"))
                .containsEntry("gpu.merapi.io/nvidia-gpu", new Quantity("8")));
        assertThat(shell.run("kubectl merapi nodes")).contains("nvidia-gpu", "nvidia-a100-sxm4-40gb-mig-3g-20gb");
    }

    @Test
    void createMakesAGangForAnyGpu() {
        InitialObjects.homelab(ProjectPaths.current()).install(cluster.sandbox());
        String create =
                "kubectl create vcjob train --image pytorch --replicas 2 --gpus 1 --mix-gpu-kinds --queue ml-training --gpu-memory 6Gi --arch amd64 --cpu 2 --memory 1Gi --plugin env ";
        assertThat(shell.json(create + "--dry-run=server").at("/spec/maxRetry").asInt())
                .isEqualTo(3);
        assertThat(shell.run(create + "--dry-run=client -o yaml | kubectl create --dry-run=server -f -"))
                .contains("train created");
        assertThat(shell.tryRun(create + "--queue ml-trainig").stderr())
                .startsWith("error: ")
                .contains("ml-training");
        assertThat(shell.run(create + "--min-available 1 -- python träin.py --wait"))
                .isEqualTo("job.batch.volcano.sh/train created\n");

        workloads.awaitBound("train", 2);
        assertThat(workloads
                        .boundPods("train")
                        .getFirst()
                        .getSpec()
                        .getContainers()
                        .getFirst()
                        .getCommand())
                .containsExactly("python", "träin.py", "--wait");
        cluster.eventually(
                () -> assertThat(cluster.queue("ml-training").getStatus().allocated())
                        .containsEntry(Keys.ANY_GPU, new Quantity("2")));
        assertThat(shell.run("kubectl merapi queues"))
                .containsPattern("\n  ml-training +Open +4 +1 +0 .*\\[#{10}] 2/2\n");
        assertThat(shell.run("kubectl merapi nodes"))
                .containsPattern("gpu +amd64 +rtx-2070 +1/1 .*\\[#{10}] 1/1 +ml-training");
        assertThat(shell.run("kubectl merapi nodes -o wide")).contains("khelben");
        assertThat(shell.run("kubectl merapi jobs -A -o wide"))
                .containsPattern(cluster.namespace() + " +train +ml-training +Running +2 +1 ")
                .doesNotContain("\033");
        assertThat(shell.json("kubectl merapi jobs -n default").path("items")).isEmpty();
        assertThat(shell.run("script -qec 'TERM=xterm NO_COLOR= kubectl merapi jobs' /dev/null"))
                .contains("\033[1mNAME");
        assertThat(shell.run("kubectl __complete merapi why t")).startsWith("train\n:4");
        assertThat(shell.run("kubectl __complete merapi sim")).startsWith("simulate\n");
    }

    @ParameterizedTest
    @CsvSource({"0, Completed", "1, Failed"})
    void waitShowsProgressAndExitsWithTheResult(int exitCode, String phase) throws IOException {
        try (UserShell.BackgroundCommand create =
                shell.start("kubectl create vcjob j --image busybox --replicas 2 --wait")) {
            cluster.eventually(() -> assertThat(create.printed()).contains("Pending: "));
            cluster.add(node("a"));
            cluster.eventually(() -> assertThat(create.printed()).contains("Running (2 running)"));
            List.of("j-worker-0", "j-worker-1").forEach(pod -> cluster.endPod(pod, exitCode));

            cluster.eventually(() -> assertThat(create.process().exitValue()).isEqualTo(exitCode));
            assertThat(create.printed()).contains(phase);
        }
    }

    @Test
    void suspendAndResume() {
        cluster.add(node("a"));
        workloads.submit(vcjob("j", 2));
        workloads.awaitBound("j", 2);
        assertThat(shell.run("kubectl merapi suspend j")).isEqualTo("vcjob/j suspended\n");
        workloads.awaitBound("j", 0);
        shell.run("kubectl merapi resume j");
        workloads.awaitBound("j", 2);
    }

    @Test
    void logsHaveEveryPodsLines() throws Exception {
        try (var kubelet = new FakeKubeletLogServer(cluster)) {
            cluster.add(node("a"));
            kubelet.serve("a");
            workloads.submit(vcjob("j", 2));
            try (UserShell.BackgroundCommand logs = shell.start("kubectl merapi logs j --follow")) {
                cluster.eventually(
                        () -> assertThat(logs.printed()).contains("[j-w-0] I am j-w-0", "[j-w-1] I am j-w-1"));
                workloads.finish("j");
                cluster.eventually(() -> assertThat(logs.process().exitValue()).isZero());
            }
            assertThat(shell.run("kubectl merapi logs j")).isEqualTo("[j-w-0] I am j-w-0\n[j-w-1] I am j-w-1\n");
        }
    }

    @Test
    void logsFollowAFlowFromStepToStep() throws Exception {
        try (var kubelet = new FakeKubeletLogServer(cluster)) {
            cluster.add(node("a"));
            kubelet.serve("a");
            String template = """
                    {apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: %s}, spec: {tasks: [
                      {name: w, replicas: 1, template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}]}}""";
            cluster.apply(template.formatted("a"));
            cluster.apply(template.formatted("b"));
            cluster.apply("""
                    {apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, metadata: {name: f},
                     spec: {flows: [{name: a}, {name: b, dependsOn: {targets: [a]}}]}}""");
            workloads.awaitBound("f-a", 1);
            try (UserShell.BackgroundCommand logs = shell.start("kubectl merapi logs jf/f --follow")) {
                for (String job : new String[] {"f-a", "f-b"}) {
                    cluster.eventually(() -> assertThat(logs.printed()).contains("I am " + job + "-w-0"));
                    workloads.finish(job);
                }
                cluster.eventually(() -> assertThat(logs.process().exitValue()).isZero());
            }
        }
    }

    @Test
    void theDoctorNamesWhatIsDown() {
        cluster.add(node("a"));
        assertThat(shell.json("kubectl merapi doctor").findValuesAsText("health"))
                .containsOnly("OK");

        cluster.stop(Component.SCHEDULER);
        cluster.stop(Component.ADMISSION);
        CommandResult report = shell.tryRun("kubectl merapi doctor");
        assertThat(report.exitCode()).isEqualTo(1);
        assertThat(report.stdout())
                .contains(
                        "FAILED   scheduler: no replica leads",
                        "FAILED   admission: no job can be submitted",
                        "OK       controller",
                        "logs deployment/merapi-scheduler");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        jobs --context=merapi-sandbx | no context "merapi-sandbx"
        jobs --kubeconfig=absent     | no kubeconfig at absent
        why absent                   | has no vcjob, podgroup or pod "absent"
        simulate -f absent.yaml      | cannot read absent.yaml
        """)
    void anErrorIsOneLineOnStandardError(String arguments, String expectedText) {
        CommandResult run = shell.tryRun("kubectl merapi " + arguments);
        assertThat(run.stderr()).startsWith("error: ").contains(expectedText).hasLineCount(1);
        assertThat(List.of(run.exitCode(), run.stdout())).containsExactly(1, "");
    }
}

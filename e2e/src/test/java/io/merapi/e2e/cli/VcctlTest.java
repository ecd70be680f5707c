package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Json;
import io.merapi.api.batch.Job;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands that are compatible with Volcano's vcctl. */
@EndToEnd
class VcctlTest {
    private final Cluster cluster;
    private final Workloads workloads;
    private final UserShell shell;

    VcctlTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.shell = UserShell.of(cluster, folder);
    }

    private String vcctl(String arguments) {
        return shell.run("vcctl " + arguments.replace("NS", "-n " + cluster.namespace()));
    }

    @Test
    void jobsAndPods() {
        cluster.add(node("a"));
        assertThat(vcctl("job run NS -N j -r 2 -m 2 -R cpu=500m -L cpu=1")).isEqualTo("run job j successfully\n");
        cluster.eventually(() -> assertThat(cluster.jobStatus("j").running()).isEqualTo(2));
        assertThat(vcctl("job list NS -q default"))
                .containsPattern(
                        "^Name +Creation +Phase +JobType .*RetryCount\nj +[-0-9]+ +Running +Batch +2 +2 +0 +2 ");
        assertThat(vcctl("job list --selector other --all-namespaces")).isEqualTo("No resources found\n");
        assertThat(vcctl("job view NS -N j")).contains("Name: j", "job.volcano.sh: j", "Events:");
        assertThat(vcctl("pod list NS -j j")).containsPattern("j-default0-1 +1/1 +Running +0 ");

        vcctl("job suspend NS -N j");
        workloads.awaitPhase("j", "Aborted");
        vcctl("job resume NS -N j");
        workloads.awaitBound("j", 2);
        assertThat(shell.tryRun("vcctl job delete -n " + cluster.namespace()).stderr())
                .contains("--name");
        vcctl("job delete NS -N j -k kubeconfig");
        assertThat(vcctl("job run NS -f $EXAMPLES/job.yaml")).endsWith("successfully\n");
        assertThat(cluster.list(Job.class))
                .singleElement()
                .matches(job -> !job.getMetadata().getName().equals("j"));
        assertThat(vcctl("version")).contains("Merapi 0.");
        shell.run("vcctl completion bash | bash -n");
    }

    @Test
    void queues() {
        vcctl("queue create -n team -w 2");
        vcctl("queue operate -n team -a update -w 3");
        vcctl("queue operate -n team -a close");
        cluster.queues().awaitState("team", "Closed");
        assertThat(vcctl("queue get -n team")).containsPattern("team +3 +Closed +root +0 ");
        vcctl("queue delete -n team");
        assertThat(vcctl("queue list")).contains("default").doesNotContain("team");
    }

    @Test
    void flowsAndTemplates() throws IOException {
        String metadata = "metadata: {name: step, namespace: " + cluster.namespace() + "}";
        Files.writeString(
                shell.kubeconfig().resolveSibling("template.yaml"),
                "{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, " + metadata + ", spec: "
                        + Json.MAPPER.readTree(vcjob("j", 1).toString()).get("spec") + "}");
        Files.writeString(
                shell.kubeconfig().resolveSibling("flow.yaml"),
                "{apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, " + metadata
                        + ", spec: {flows: [{name: step}]}}");
        assertThat(shell.tryRun("vcctl jobflow create -f template.yaml").stderr())
                .startsWith("error: template.yaml:1: expected a JobFlow");

        assertThat(vcctl("jobtemplate create -f template.yaml") + vcctl("jobflow create -f flow.yaml"))
                .contains("Created JobTemplate", "Created JobFlow");
        assertThat(vcctl("jobflow list --all-namespaces") + vcctl("jobtemplate get NS -N step"))
                .containsPattern("(?s)Phase +Age\nstep .*Namespace\nstep ");
        assertThat(vcctl("jobtemplate describe NS -N step -o json")).contains("\"kind\": \"JobTemplate\"");
        vcctl("jobflow delete -f flow.yaml");
        vcctl("jobtemplate delete NS -N step");
        assertThat(vcctl("jobtemplate list NS")).isEqualTo("No resources found\n");
    }
}

package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.e2e.chart.UserRoles;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Cancel, retry and run, by a user who has only the chart's editor role. */
@EndToEnd
class ActionsTest {
    private static final String TASKS = """
            tasks: [{name: w, replicas: 1, template: {
              metadata: {annotations: {sandbox.merapi.io/duration: 0s, sandbox.merapi.io/exit-code: "%d"}},
              spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}]""";

    private final Cluster cluster;
    private final Workloads workloads;
    private final UserShell shell;

    ActionsTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.shell = UserShell.of(cluster, folder);
    }

    @BeforeEach
    void bindTheEditorRole() {
        cluster.add(node("a").cpu(4));
        cluster.apply(UserRoles.manifests(""));
        shell.run("kubectl create rolebinding editors --clusterrole=vcjob-editor-role --user=user-a");
        cluster.eventually(() -> shell.run("kubectl auth can-i --as=user-a create vcjob"));
    }

    private CommandResult merapi(String arguments) {
        return shell.tryRun("kubectl merapi " + arguments + " --as=user-a");
    }

    private static String template(String name, int exitCode) {
        return "---\n{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: %s}, spec: {%s}}\n"
                .formatted(name, TASKS.formatted(exitCode));
    }

    private void awaitFlow(String phase) {
        cluster.eventually(() -> assertThat(cluster.get(JobFlow.class, "f").getStatus())
                .matches(status -> status != null && phase.equals(status.state().phase())));
    }

    private String uidOf(String job) {
        return cluster.get(Job.class, job).getMetadata().getUid();
    }

    @Test
    void aCancelledJobStaysAndIsRetriedOnlyWhereItCouldBeSubmitted() {
        workloads.submit(queue("team", "weight: 1"), vcjob("train", 2).queue("team"));
        workloads.awaitPhase("train", "Running");
        String uid = uidOf("train");

        CommandResult cancel = merapi("cancel absent train");
        assertThat(cancel.stderr()).startsWith("error: ").contains("\"absent\"");
        assertThat(cancel.stdout()).startsWith("vcjob/train ").contains("cancelled");
        workloads.awaitState("train", "Terminated", "Cancelled");
        assertThat(merapi("cancel vj/train").orThrow().stdout()).isEqualTo("vcjob/train is already cancelled\n");

        cluster.apply("{apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: team},"
                + " spec: {namespaceSelector: {matchLabels: {team: other}}}}");
        String dryRun = "kubectl annotate vcjob train merapi.io/retry=1 --dry-run=server --as=user-a";
        cluster.eventually(() -> assertThat(shell.tryRun(dryRun).stderr()).contains("QueuePolicy \"team\""));

        shell.run("kubectl delete queuepolicy team");
        cluster.eventually(() -> merapi("retry train").orThrow());
        workloads.awaitPhase("train", "Running");
        assertThat(uidOf("train")).isEqualTo(uid);
    }

    @Test
    void aFlowGoesOnFromItsFailedStep() {
        cluster.apply(template("a", 0) + template("b", 1) + """
                ---
                {apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, metadata: {name: f},
                  spec: {flows: [{name: a}, {name: b, dependsOn: {targets: [a]}}]}}""");
        awaitFlow("Failed");
        String first = uidOf("f-a");
        String failed = uidOf("f-b");

        merapi("retry f").orThrow();
        awaitFlow("Failed");
        assertThat(cluster.get(Job.class, "f-b").getStatus().controlledResources())
                .containsKey(Keys.RETRY);
        assertThat(uidOf("f-b")).isEqualTo(failed);

        cluster.apply(template("b", 0));
        // The controller may see a retry before it sees the corrected template.
        cluster.eventually(() -> {
            merapi("retry jobflow/f");
            assertThat(uidOf("f-b")).isNotEqualTo(failed);
        });
        awaitFlow("Succeed");
        assertThat(uidOf("f-a")).isEqualTo(first);
    }

    @Test
    void aManualRunOfASuspendedCronJobIsTheCallersAndLeavesTheScheduleAlone() {
        cluster.apply("""
                {apiVersion: batch.volcano.sh/v1alpha1, kind: CronJob, metadata: {name: report}, spec: {schedule: "@yearly", suspend: true,
                  jobTemplate: {metadata: {labels: {a: b}, annotations: {merapi.io/user: forged}}, spec: {%s}}}}""".formatted(TASKS.formatted(0)));

        assertThat(merapi("run report").orThrow().stdout()).startsWith("vcjob/report-m");
        shell.run("kubectl create vcjob now --from=cronjob/report --wait --as=user-a");

        assertThat(cluster.list(Job.class)).hasSize(2).allSatisfy(job -> {
            ObjectMeta metadata = job.getMetadata();
            assertThat(metadata.getAnnotations()).containsEntry(Keys.USER, "user-a");
            assertThat(metadata.getLabels()).containsEntry("a", "b");
            assertThat(metadata.getOwnerReferences().getFirst().getName()).isEqualTo("report");
        });
        cluster.eventually(() -> assertThat(cluster.get(CronJob.class, "report").getStatus())
                .matches(status ->
                        status != null && status.lastSuccessfulTime() != null && status.lastScheduleTime() == null));
    }
}

package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Edits of a vcjob in place, with kubectl as users have it. */
@EndToEnd
class JobEditTest {
    private static final String MANIFEST = """
            apiVersion: batch.volcano.sh/v1alpha1
            kind: Job
            metadata: {name: j}
            spec:
              tasks:
                - name: w
                  replicas: 2
                  template:
                    spec:
                      restartPolicy: Never
                      containers: [{name: c, image: c, resources: {requests: {cpu: 9}}}]
            """;

    private final Cluster cluster;
    private final Workloads workloads;
    private final UserShell shell;
    private final Path folder;

    JobEditTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.shell = UserShell.of(cluster, folder);
        this.folder = folder;
    }

    private static String patch(String spec) {
        return "kubectl patch vcjob j --type=merge -p '{\"spec\": {" + spec + "}}'";
    }

    private String refusal(String command) {
        var result = shell.tryRun(command);
        assertThat(result.ok()).as(command).isFalse();
        return result.stderr();
    }

    @Test
    void aWaitingJobIsMovedAndResizedWithPatchApplyAndEdit() throws IOException {
        cluster.add(node("a").cpu(4));
        workloads.submit(
                queue("team", "weight: 1"),
                queue("other", "weight: 1"),
                queue("strict", "weight: 1"),
                "{apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: strict},"
                        + " spec: {perUser: {capability: {cpu: 1}}}}");
        shell.run("kubectl annotate namespace " + cluster.namespace() + " " + Keys.QUEUE_CHOICE + "=team");
        Files.writeString(folder.resolve("j.yaml"), MANIFEST);
        shell.run("kubectl apply -f j.yaml");
        workloads.awaitReason("j", "PodTooLarge");
        Instant age = workloads.groupOf("j").queuedAt();

        cluster.eventually(() -> assertThat(refusal(patch("\"queue\": \"strict\"") + " --dry-run=server"))
                .contains("allows each user 1"));
        assertThat(refusal("kubectl merapi resize j merapi.io/gpu=1")).contains("can have no GPU");
        assertThat(refusal("kubectl merapi resize j memory=-1")).contains("memory");

        shell.run(patch("\"queue\": \"default\""));
        assertThat(cluster.job("j").getSpec().queue()).isEqualTo("default");
        shell.run("sed -i 's/cpu: 9/cpu: 8/; s/^spec:/&\\n  queue: other/' j.yaml; kubectl apply -f j.yaml");
        shell.run("KUBE_EDITOR='sed -i s/cpu:.8$/cpu:\\ 2/' kubectl edit vcjob j");

        workloads.awaitReason("j", "GangStarted");
        assertThat(workloads.boundPods("j")).hasSize(2).allSatisfy(pod -> {
            assertThat(pod.getMetadata().getAnnotations()).containsEntry(Keys.BOUND_QUEUE, "other");
            assertThat(pod.getSpec().getContainers().getFirst().getResources().getRequests())
                    .containsEntry("cpu", new Quantity("2"));
        });
        assertThat(workloads.groupOf("j").queuedAt()).isEqualTo(age);

        assertThat(refusal(patch("\"queue\": \"team\""))).contains("the job has started");
        shell.run(patch("\"runningEstimate\": \"2h\", \"ttlSecondsAfterFinished\": 600"));
        cluster.eventually(() -> assertThat(workloads.groupOf("j").getMetadata().getAnnotations())
                .containsEntry(Keys.RUNNING_ESTIMATE, "2h"));
    }

    @Test
    void aTenantCannotGiveAGroupAnAge() {
        workloads.submit(vcjob("j", 1));
        workloads.awaitReason("j", "NoMatchingNode");
        shell.run("kubectl create role editor --verb=get,patch --resource=podgroups.scheduling.volcano.sh;"
                + " kubectl create rolebinding editor --role=editor --user=user-a");

        cluster.eventually(() -> assertThat(refusal("kubectl --as=user-a annotate podgroups.scheduling.volcano.sh "
                        + workloads.groupOf("j").getMetadata().getName() + " " + Keys.QUEUED_AT
                        + "=2000-01-01T00:00:00Z"))
                .contains("only Merapi may write"));
    }

    @Test
    void onlyAMissingPriorityClassDrawsAWarning() throws IOException {
        cluster.add(node("a").cpu(32));
        workloads.submit(queue("team", "weight: 1"));
        shell.run("kubectl annotate namespace " + cluster.namespace() + " " + Keys.QUEUE_CHOICE + "=team");
        Files.writeString(folder.resolve("j.yaml"), MANIFEST + "  priorityClassName: urgent\n");
        String create = "kubectl create -f j.yaml --dry-run=server -o jsonpath='{.spec.queue}' 2>&1";

        assertThat(shell.run(create)).contains("PriorityClass \"urgent\" does not exist");
        shell.run("kubectl create priorityclass urgent --value=9");
        cluster.eventually(() -> assertThat(shell.run(create).strip()).isEqualTo("team"));
    }
}

package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A gang's minimum when the manifest does not state it directly, or when some of its pods have finished. */
@EndToEnd
class GangMinimumTest {
    private static final String BATCH_JOB = """
            {apiVersion: batch/v1, kind: Job, metadata: {name: j, annotations: {scheduling.volcano.sh/group-min-member: "3"}},
             spec: {parallelism: 3, %s, template: {spec: {schedulerName: volcano, restartPolicy: Never,
              containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}}}}""";

    private final Cluster cluster;
    private final Workloads workloads;

    GangMinimumTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        cluster.add(node("n").cpu(3));
    }

    @Test
    void aZeroMinimumIsNotSetAlsoWhenTheManifestIsAppliedAgain() {
        String manifest = vcjob("j", 4).minAvailable(0).toString();

        assertThat(cluster.apply(manifest).stderr()).contains("0 means not set");
        cluster.apply(manifest);
        cluster.kubectlWithInput(manifest, "apply", "--server-side", "--force-conflicts", "-f", "-")
                .orThrow();
        cluster.kubectlWithInput(manifest, "replace", "-f", "-").orThrow();

        assertThat(cluster.job("j").getSpec().minAvailable()).isEqualTo(4);
        workloads.awaitReason("j", "GangTooLarge");
        assertThat(workloads.boundPods("j")).isEmpty();
    }

    @Test
    void aFailedIndexIsReplacedAfterASucceededPodWasDeleted() {
        workloads.submit(BATCH_JOB.formatted("completions: 3, completionMode: Indexed"));
        List<String> first = awaitRunning(3);

        cluster.endPod(first.get(0), 0);
        awaitSucceeded(1);
        assertThat(minMember()).as("while the succeeded pod exists").isEqualTo(3);
        cluster.client().pods().withName(first.get(0)).delete();
        cluster.endPod(first.get(1), 1);

        cluster.eventually(() -> assertThat(running()).hasSize(2).doesNotContain(first.get(1)));
        assertThat(minMember()).isEqualTo(2);
    }

    @Test
    void theLastPodsOfAJobRunAfterARestartThoughTheyAreFewerThanItsGang() {
        workloads.submit(BATCH_JOB.formatted("completions: 5"));
        List<String> first = awaitRunning(3);
        cluster.kill(Component.CONTROLLER);

        first.forEach(pod -> cluster.endPod(pod, 0));
        awaitSucceeded(3);
        first.forEach(pod -> cluster.client().pods().withName(pod).delete());
        cluster.start(Component.CONTROLLER);

        awaitRunning(2);
    }

    private int minMember() {
        return cluster.list(PodGroup.class).getFirst().getSpec().minMember();
    }

    private void awaitSucceeded(int pods) {
        cluster.eventually(
                () -> assertThat(cluster.get(Job.class, "j").getStatus().getSucceeded())
                        .isEqualTo(pods));
    }

    private List<String> awaitRunning(int pods) {
        cluster.eventually(() -> assertThat(running()).hasSize(pods));
        return running();
    }

    private List<String> running() {
        return cluster.runningPods().stream()
                .map(pod -> pod.getMetadata().getName())
                .sorted()
                .toList();
    }
}

package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The waits that come before a reclaim show on the job and in {@code why}, with their ends. */
@EndToEnd
class ReclaimWaitsTest {
    private static final String RECLAIM = SchedulerConfig.BUILT_IN.replace("allocate,", "allocate, reclaim,");
    private static final String POLICY = """
            {apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: keeper},
             spec: {nonPreemptable: WithinShare, runTime: {protected: %s}}}""";

    private final Cluster cluster;
    private final Workloads workloads;
    private final UserShell shell;

    ReclaimWaitsTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.shell = UserShell.of(cluster, folder);
    }

    @Test
    void aClaimantWaitsForTheMinimumRunAndThenBeforeIdlingGpus() {
        cluster.setSchedulerConf(RECLAIM);
        cluster.addNodes(1, node -> node.cpu(16).resource("nvidia.com/gpu", 8));
        cluster.apply(queue("keeper", "weight: 1"));
        cluster.apply(POLICY.formatted("1h").replace("WithinShare", "Always"));
        cluster.apply(POLICY.formatted("1h"));
        assertThat(shell.json("kubectl get queuepolicy keeper")
                        .at("/metadata/annotations")
                        .has(Keys.WITHIN_SHARE_SINCE))
                .isTrue();
        workloads.submit(
                vcjob("big", 8).queue("keeper").limit("nvidia.com/gpu", "1").podAnnotation(Keys.PREEMPTABLE, "false"));
        workloads.awaitBound("big", 8);

        workloads.submit(vcjob("small", 2).limit("nvidia.com/gpu", "1"));
        String minimumRun = "protected by runTime.protected of QueuePolicy \"keeper\" until ";
        workloads.awaitMessage("small", minimumRun);

        cluster.apply(POLICY.formatted("1s"));
        workloads.awaitMessage("small", "would idle more than it gives");
        String end = workloads.groupOf("small").getMetadata().getAnnotations().get(Keys.RECLAIM_AFTER);
        assertThat(why("small")).contains("so it first waits for jobs to end, until " + end);
        assertThat(workloads.boundCounts("big", "small")).containsExactly(8, 0);

        // With this job, the eviction gives as many GPUs as it idles.
        workloads.submit(vcjob("second", 2).limit("nvidia.com/gpu", "1"));
        cluster.eventually(() ->
                assertThat(workloads.boundCounts("big", "small", "second")).containsExactly(0, 2, 2));
    }

    private String why(String job) {
        return shell.json("kubectl merapi why " + job).path("message").asText();
    }
}

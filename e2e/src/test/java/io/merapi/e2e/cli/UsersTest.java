package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two users share a queue, under the names that the API server has authenticated. */
@EndToEnd
class UsersTest {
    private final Cluster cluster;
    private final Workloads workloads;

    UsersTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    /** The scheduler remembers use from test to test, so the names are new each time. */
    private void submit(String user, String job) {
        cluster.kubectlWithInput(
                        vcjob(job, 1).queue("team").toString(),
                        "create",
                        "-f",
                        "-",
                        "--as=" + user + "-" + cluster.namespace(),
                        "--as-group=system:masters")
                .orThrow();
    }

    @Test
    void aLightUserGoesFirstAndAUserAtALimitIsInNobodysWay(@TempDir Path folder) throws IOException {
        cluster.add(node("n").cpu(2));
        workloads.submit(queue("team", "dequeueStrategy: fifo"));
        for (String job : new String[] {"heavy-1", "heavy-2"}) {
            submit("heavy", job);
            workloads.awaitBound(job, 1);
        }
        submit("heavy", "heavy-3");
        workloads.awaitReason("heavy-3", "NotEnoughResources");
        submit("light", "light-1");
        workloads.awaitReason("light-1", "NotEnoughResources");

        workloads.finish("heavy-1");
        workloads.awaitBound("light-1", 1);

        cluster.apply(
                "{apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: team}, spec: {perUser: {maxRunningJobs: 1}}}");
        workloads.awaitReason("heavy-3", "UserAtLimit");
        workloads.finish("light-1");
        submit("light", "light-2");
        workloads.awaitBound("light-2", 1);
        assertThat(UserShell.of(cluster, folder).run("kubectl merapi why heavy-3"))
                .contains("allows each user 1 running job", "heavy-2");

        workloads.finish("heavy-2");
        workloads.awaitBound("heavy-3", 1);
    }
}

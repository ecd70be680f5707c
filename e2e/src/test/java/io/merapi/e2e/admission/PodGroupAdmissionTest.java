package io.merapi.e2e.admission;

import static io.merapi.e2e.admission.YamlManifests.job;
import static io.merapi.e2e.admission.YamlManifests.podGroup;
import static io.merapi.e2e.admission.YamlManifests.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Component;
import org.junit.jupiter.api.Test;

/** The defaulting and validation of PodGroups, and what still works while the webhook is down. */
@EndToEnd
class PodGroupAdmissionTest {
    private final Cluster cluster;

    PodGroupAdmissionTest(Cluster cluster) {
        this.cluster = cluster;
    }

    @Test
    void aGroupWithNoSpecGetsItsNamespacesQueueAndKeepsIt() {
        cluster.create(queue("team", ""));
        cluster.kubectl("annotate", "namespace", cluster.namespace(), Keys.QUEUE_CHOICE + "=team")
                .orThrow();
        String bare = podGroup("g", "").replace("spec: {}", "");
        cluster.eventually(() -> assertThat(
                        cluster.dryRun(bare, "-o", "jsonpath={.spec.queue}").stdout())
                .isEqualTo("team"));
        cluster.create(bare);

        cluster.eventually(() -> cluster.kubectlWithInput(podGroup("g", "minMember: 2"), "replace", "-f", "-")
                .orThrow());

        assertThat(cluster.podGroup("g").getSpec().queue()).isEqualTo("team");
    }

    @Test
    void aMoveToAMissingQueueIsRefused() {
        cluster.apply(podGroup("g", "minMember: 1"));

        assertThat(cluster.tryApply(podGroup("g", "minMember: 1, queue: defalt"))
                        .stderr())
                .contains("queue \"defalt\" does not exist; did you mean \"default\"?");
    }

    @Test
    void anOutageStopsOnlyChangesOfASpec() {
        cluster.create(podGroup("g", "minMember: 1") + job("j") + queue("q", ""));
        cluster.stop(Component.ADMISSION);

        cluster.patch(PodGroup.class, "g", "{\"status\": {\"failed\": 1}}");
        cluster.kubectl("label", Cluster.POD_GROUPS + "/g", "vcjob/j", "queue/q", "seen=yes")
                .orThrow();
        cluster.kubectl("run", "ordinary", "--image=busybox").orThrow();
        cluster.kubectl("delete", Cluster.POD_GROUPS + "/g", "vcjob/j").orThrow();

        assertThat(cluster.tryApply(podGroup("h", "minMember: 1")).stderr()).contains("failed calling webhook");
    }
}

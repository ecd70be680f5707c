package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.crd.Crds;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.usage.UsageRecord;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The services and the command line on a cluster that has no CRDs for policies, usage and reservations, and then gets them. */
@EndToEnd
class MissingCrdsTest {
    private static final List<Class<? extends HasMetadata>> KINDS =
            List.of(QueuePolicy.class, NodeReservation.class, UsageRecord.class);

    @Test
    void jobsRunWithoutTheCrdsAndAPolicyAppliesOnceTheyAreInstalled(Cluster cluster, @TempDir Path folder)
            throws IOException {
        var workloads = new Workloads(cluster.add(node("one")));
        UserShell shell = UserShell.of(cluster, folder);
        workloads.submit(queue("vision", "guarantee: {resource: {cpu: 1}}, deserved: {cpu: 1}"));
        Component.SERVICES.forEach(cluster::stop);
        try {
            KINDS.forEach(kind -> cluster.kubectl("delete", "crd", HasMetadata.getFullResourceName(kind))
                    .orThrow());
            cluster.setControllerConf(
                    "queue-policies.yaml",
                    "[{name: vision, spec: {namespaceSelector: {matchLabels: {team: vision}}}}]");
            Component.SERVICES.forEach(cluster::start);

            workloads.submit(vcjob("open", 1).queue("vision"));
            workloads.awaitBound("open", 1);
            cluster.eventually(() -> assertThat(cluster.kubectl("get", "events", "--namespace", "merapi-system")
                            .stdout())
                    .contains("QueuePolicyNotApplied", "the CRD queuepolicies.merapi.io is missing"));
            assertCommandsWork(shell);
            cluster.apply(
                    "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: old}, spec: {minMember: 1, queue: vision}}");
        } finally {
            KINDS.forEach(kind -> cluster.kubectlWithInput(Crds.yaml(kind), "create", "-f", "-"));
            KINDS.forEach(kind -> cluster.kubectl(
                            "wait", "--for=condition=Established", "crd/" + HasMetadata.getFullResourceName(kind))
                    .orThrow());
        }

        cluster.eventually(() -> assertThat(
                        cluster.dryRun(vcjob("j", 1).queue("vision").toString()).toString())
                .contains("admits only namespaces with team=vision"));
        cluster.eventually(
                () -> assertThat(cluster.podGroup("old").getStatus().toString()).contains("NamespaceNotAllowed"));
    }

    private static void assertCommandsWork(UserShell shell) {
        assertThat(shell.run("""
                kubectl merapi queues; kubectl merapi nodes; kubectl merapi jobs; kubectl merapi why open
                kubectl merapi snapshot snapshot.json""")).contains("vision", "open");
        assertThat(shell.tryRun("kubectl merapi usage").toString()).contains("has no CRD usagerecords.merapi.io");
        assertThat(shell.tryRun("kubectl merapi doctor").stdout())
                .contains("missing: queuepolicies.merapi.io", "queue vision has a guarantee and no QueuePolicy");
    }
}

package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A QueuePolicy's limit on running time, on the real API server, garbage collector and ReplicaSet controller. */
@EndToEnd
class TimeLimitsTest {
    private static final String POD_SPEC =
            "spec: {schedulerName: volcano, terminationGracePeriodSeconds: 1, containers: [{name: c, image: i}]}";
    private static final String IN_QUEUE = "annotations: {scheduling.volcano.sh/queue-name: timed}";

    private final Cluster cluster;
    private final Workloads workloads;

    TimeLimitsTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @Test
    void jobsAndPodsAreWarnedAndEndedWhileADeploymentGoesOn(@TempDir Path folder) throws IOException {
        UserShell shell = UserShell.of(cluster, folder);
        cluster.add(node("n"));
        workloads.submit(queue("timed", ""), """
                {apiVersion: merapi.io/v1alpha1, kind: QueuePolicy, metadata: {name: timed},
                 spec: {runTime: {default: 5s, max: 1h, warnBefore: 4s}}}""");
        shell.run("kubectl create vcjob long --queue timed --image i --active-deadline 30m");
        cluster.eventually(() ->
                assertThat(cluster.jobStatus("long").controlledResources()).containsKey(Keys.RUN_TIME));
        shell.run("kubectl create vcjob short --queue timed --image i --replicas 2");
        workloads.submit(
                "{apiVersion: v1, kind: Pod, metadata: {name: bare, %s}, %s}".formatted(IN_QUEUE, POD_SPEC),
                """
                {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
                 template: {metadata: {labels: {app: web}, %s}, %s}}}""".formatted(IN_QUEUE, POD_SPEC),
                "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: own}, spec: {minMember: 1, queue: timed}}",
                """
                {apiVersion: v1, kind: Pod, metadata: {name: poser, annotations: {scheduling.k8s.io/group-name: own},
                 ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: none, uid: none, controller: true}]}, %s}""".formatted(POD_SPEC));

        assertThat(shell.run("kubectl merapi jobs")).contains("TIME-LEFT").containsPattern("long +timed .* 2[0-9]m");
        assertTenantCannotGetMoreTime();
        workloads.awaitState("short", "Failed", "DeadlineExceeded");
        cluster.awaitEvent("short", "DeadlineApproaching", "the job will be ended at");
        cluster.awaitEvent("bare", "DeadlineExceeded", "the default of queue \"timed\"");
        cluster.eventuallyAndConsistently(() -> assertThat(cluster.pods())
                .extracting(Pod::getMetadata)
                .extracting(metadata -> metadata.getName().split("-", -1)[0])
                .containsExactlyInAnyOrder("long", "web"));

        // The controller gives the new PodGroup the record, which the admission policy must allow.
        shell.run("kubectl merapi suspend long");
        workloads.awaitPhase("long", "Aborted");
        shell.run("kubectl merapi resume long");
        workloads.awaitPhase("long", "Running");
        assertThat(workloads.groupOf("long").getMetadata().getAnnotations().get(Keys.RUN_TIME))
                .doesNotContain("\"ran\":\"0s\"");
    }

    private void assertTenantCannotGetMoreTime() {
        cluster.kubectl("create", "role", "edit-all", "--verb=get,patch", "--resource=pods," + Cluster.POD_GROUPS)
                .orThrow();
        cluster.kubectl("create", "rolebinding", "edit-all", "--role=edit-all", "--user=tenant")
                .orThrow();
        String group = workloads.groupNameOf("long");
        cluster.eventually(() -> assertThat(annotateAsTenant(Cluster.POD_GROUPS, group))
                .contains("only Merapi may write the annotation"));
        assertThat(annotateAsTenant("pod", "long-worker-0")).contains("cannot be changed once it has a node");
        assertThat(cluster.kubectl("annotate", "--overwrite", "vcjob", "long", Keys.ACTIVE_DEADLINE + "=2h")
                        .stderr())
                .contains("is more than the 1h0m0s that QueuePolicy \"timed\" lets a job run");
    }

    private String annotateAsTenant(String kind, String name) {
        return cluster.kubectl("annotate", "--as=tenant", "--overwrite", kind, name, Keys.RUN_TIME + "={}")
                .stderr();
    }
}

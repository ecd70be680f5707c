package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.NodeFaults;
import io.merapi.e2e.harness.VcjobBuilder;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A pod counts against the queue in which it was bound, for as long as it can use its node. */
@EndToEnd
class QueueUsageOfPodsTest {
    private static final String GPU = "amd.com/gpu";

    private final Cluster cluster;
    private final Workloads workloads;

    QueueUsageOfPodsTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        cluster.add(node("a").resource(GPU, 4), node("b").resource(GPU, 4));
        workloads.submit(queue("team", "capability: {cpu: 2, amd.com/gpu: 2}"));
    }

    @Test
    void aSuspendedJobIsChargedUntilItsPodsHaveGone() {
        workloads.submit(twoGpus("first")
                .podAnnotation("sandbox.merapi.io/ignores-sigterm", "true")
                .withPodSpec("{'terminationGracePeriodSeconds': 3600}"));
        workloads.awaitReason("first", "GangStarted");

        cluster.kubectl("annotate", "vcjob", "first", Keys.SUSPEND + "=true").orThrow();
        cluster.eventually(() -> assertThat(cluster.list(PodGroup.class)).isEmpty());
        workloads.submit(twoGpus("second"));

        assertSecondWaitsForTheCapability();
        cluster.podsOf("first")
                .forEach(
                        pod -> cluster.client().resource(pod).withGracePeriod(0).delete());
        workloads.awaitBound("second", 2);
    }

    @Test
    void editingARunningPodDoesNotMoveItsChargeEvenWhileTheSchedulerIsDown() {
        workloads.submit(twoGpus("first"));
        workloads.awaitReason("first", "GangStarted");

        cluster.kill(Component.SCHEDULER);
        cluster.kubectl("annotate", "--overwrite", "pods", "--all", Keys.GROUP_NAME + "=elsewhere")
                .orThrow();
        for (String edit : List.of(Keys.BOUND_QUEUE + "=default", Keys.BOUND_QUEUE + "-", Keys.BOUND_GROUP + "=x")) {
            assertThat(cluster.kubectl("annotate", "--overwrite", "pod", "first-w-0", edit)
                            .toString())
                    .contains("cannot be changed once it has a node");
        }
        cluster.start(Component.SCHEDULER);
        workloads.submit(twoGpus("second"));

        assertSecondWaitsForTheCapability();
    }

    @Test
    void aPodThatCameWithItsNodeIsChargedAndTakesItsQueuePastItsCapability() {
        workloads.submit("""
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: own}, spec: {minMember: 1, queue: team}}
                ---
                apiVersion: v1
                kind: Pod
                metadata: {name: pinned, annotations: {scheduling.k8s.io/group-name: own}}
                spec:
                  schedulerName: volcano
                  nodeName: a
                  containers: [{name: c, image: busybox, resources: {limits: {amd.com/gpu: 3}}}]""");
        cluster.eventually(() -> assertThat(
                        cluster.kubectl("get", "events", "--all-namespaces", "--field-selector=reason=OverCapability")
                                .stdout())
                .contains("its pods use 3 amd.com/gpu, more than its capability of 2 amd.com/gpu"));

        cluster.kubectl("delete", Cluster.POD_GROUPS, "own").orThrow();
        cluster.eventually(() -> assertThat(cluster.pod("pinned").getMetadata().getAnnotations())
                .containsEntry(Keys.BOUND_QUEUE, "team"));
        workloads.submit(vcjob("no-gpu", 1).queue("team"));

        workloads.awaitReason("no-gpu", "QueueAtCapability");
        cluster.kubectl("delete", "pod", "pinned").orThrow();
        workloads.awaitBound("no-gpu", 1);
    }

    @Test
    void theReplacementOfADeploymentsLostPodRunsInAFullQueue() {
        workloads.submit("""
                apiVersion: apps/v1
                kind: Deployment
                metadata: {name: web}
                spec:
                  selector: {matchLabels: {app: web}}
                  template:
                    metadata: {labels: {app: web}, annotations: {scheduling.volcano.sh/queue-name: team}}
                    spec:
                      schedulerName: volcano
                      terminationGracePeriodSeconds: 1
                      tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 0}]
                      containers: [{name: c, image: busybox, resources: {limits: {cpu: 2}}}]""");
        cluster.eventually(() -> assertThat(cluster.runningPods()).hasSize(1));
        Pod lost = cluster.runningPods().getFirst();

        new NodeFaults(cluster).kill(lost.getSpec().getNodeName());

        cluster.eventuallyAndConsistently(() -> {
            assertThat(cluster.runningPods()).hasSize(2);
            assertThat(cluster.queue("team").getStatus().allocated().get("cpu")).hasToString("2");
        });
        assertThat(cluster.pod(lost.getMetadata().getName()).isMarkedForDeletion())
                .as("another owner's pod is left to that owner")
                .isTrue();
    }

    private static VcjobBuilder twoGpus(String name) {
        return vcjob(name, 2).limit("cpu", "100m").limit(GPU, "1").queue("team");
    }

    private void assertSecondWaitsForTheCapability() {
        workloads.awaitReason("second", "QueueAtCapability");
        cluster.eventuallyAndConsistently(() -> {
            assertThat(workloads.boundPods("second")).isEmpty();
            assertThat(cluster.queue("team").getStatus().allocated().get(GPU)).hasToString("2");
        });
    }
}

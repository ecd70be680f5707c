package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PodCondition;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import org.junit.jupiter.api.Test;

/**
 * Pods that set their own nodeName or name a queue that accepts no work, and the deletion of a queue that had pods.
 */
@EndToEnd
class QueueMembershipTest {
    private static final String GPU = "nvidia.com/gpu";
    private static final String POD_SPEC = "{schedulerName: volcano, containers: [{name: c, image: i}]}";

    private final Cluster cluster;
    private final Workloads workloads;

    QueueMembershipTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        cluster.add(node("a").cpu(8).resource(GPU, 8));
    }

    @Test
    void pinnedPodsWaitForTheirQueueAndNotForTaintsOrCordons() {
        cluster.add(node("pin")
                .cpu(8)
                .resource(GPU, 8)
                .taint("team", "x", "NoSchedule")
                .cordoned());
        String pinned = "{'nodeName': 'pin'}";

        workloads.submit(
                queue("q", "capability: {" + GPU + ": 1}"),
                vcjob("gang", 8).queue("q").limit(GPU, "1").withPodSpec(pinned),
                vcjob("elastic", 8).minAvailable(1).queue("q").limit(GPU, "1").withPodSpec(pinned));

        workloads.awaitReason("gang", "ExceedsQueueCapability");
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.nodesOf("elastic")).containsExactly("pin"));
        assertThat(workloads.boundPods("gang")).isEmpty();

        cluster.kubectl("patch", "queue", "q", "--type=merge", "-p", "{\"spec\": {\"capability\": null}}")
                .orThrow();
        cluster.eventuallyAndConsistently(
                () -> assertThat(workloads.nodesOf("elastic")).hasSize(8).containsOnly("pin"));
        workloads.awaitReason("gang", "NotEnoughResources");
    }

    @Test
    void podsSayWhatIsWrongWithTheirQueueAndRunOnceItIsFixed() {
        workloads.submit(queue("shut", ""), queue("org", ""), queue("leaf", "parent: org"));
        cluster.queues().awaitState("shut", "Open");
        cluster.queues().setState("shut", "Closed");
        cluster.eventually(() -> assertThat(
                        cluster.dryRun(vcjob("probe", 1).queue("shut").toString())
                                .stderr())
                .contains("is Closed"));

        workloads.submit(pod("lost", "team"), pod("late", "shut"), pod("high", "org"));

        awaitReason("lost", "QueueNotFound", "queue \"team\" does not exist");
        awaitReason("late", "QueueNotOpen", "queue \"shut\" is Closed");
        awaitReason("high", "PodGroupRefused", "queue \"org\" is a parent");

        workloads.submit(queue("team", ""));
        cluster.queues().setState("shut", "Open");
        cluster.kubectl("delete", "queue", "leaf").orThrow();
        awaitAllRunning(3);
    }

    @Test
    void eachPodOfAWorkloadSaysThatItsNamespacesQueueIsMissing() {
        cluster.kubectl("annotate", "namespace", cluster.namespace(), Keys.QUEUE_CHOICE + "=team")
                .orThrow();
        cluster.eventually(() -> assertThat(
                        cluster.dryRun(vcjob("probe", 1).toString()).stderr())
                .contains("queue \"team\" does not exist"));

        workloads.submit("""
                {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: s}, spec: {replicas: 2, podManagementPolicy: Parallel,
                 selector: {matchLabels: {app: s}}, template: {metadata: {labels: {app: s}}, spec: %s}}}""".formatted(POD_SPEC));

        awaitReason("s-0", "QueueNotFound", "queue \"team\" does not exist");
        awaitReason("s-1", "QueueNotFound", "queue \"team\" does not exist");
        workloads.submit(queue("team", ""));
        awaitAllRunning(2);
    }

    @Test
    void aQueueIsDeletedAsSoonAsItsPodsAreGoneThoughItsStatusIsBehind() {
        workloads.submit(queue("q", ""), vcjob("j", 2).queue("q"));
        cluster.eventually(
                () -> assertThat(cluster.queue("q").getStatus().allocated().get("pods"))
                        .hasToString("2"));
        assertThat(cluster.kubectl("delete", "queue", "q").stderr()).contains("still runs 2 pod(s)");

        cluster.stop(Component.SCHEDULER);
        cluster.kubectl("delete", "vcjob", "j").orThrow();
        cluster.eventually(() -> assertThat(cluster.pods()).isEmpty());

        assertThat(cluster.queue("q").getStatus().allocated().get("pods")).hasToString("2");
        cluster.kubectl("delete", "queue", "q").orThrow();
    }

    private static String pod(String name, String queue) {
        return "{apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {%s: %s}}, spec: %s}"
                .formatted(name, Keys.QUEUE_CHOICE, queue, POD_SPEC);
    }

    private void awaitReason(String pod, String reason, String expectedText) {
        cluster.eventually(() -> {
            PodCondition condition = workloads.scheduledCondition(pod);
            assertThat(condition.getReason()).isEqualTo(reason);
            assertThat(condition.getMessage()).contains(expectedText);
        });
    }

    private void awaitAllRunning(int pods) {
        cluster.eventually(() -> assertThat(cluster.pods()).hasSize(pods).allSatisfy(pod -> {
            assertThat(pod.getStatus().getPhase()).isEqualTo("Running");
            assertThat(pod.getMetadata().getAnnotations()).doesNotContainKey(PodGroupRefusal.ANNOTATION);
        }));
    }
}

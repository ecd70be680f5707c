package io.merapi.e2e.controller;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobStatus;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.NodeFaults;
import io.merapi.e2e.harness.VcjobBuilder;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.host.Await;
import org.junit.jupiter.api.Test;

/** A gang of two pods loses the node of its pod train-w-1. Each of the three nodes fits one pod. */
@EndToEnd
class DeadNodeTest {
    private static final String POD = "train-w-1";

    private final Cluster cluster;
    private final Workloads workloads;
    private final NodeFaults nodeFaults;

    DeadNodeTest(Cluster cluster) {
        this.cluster = cluster.add(node("a").cpu(1), node("b").cpu(1), node("c").cpu(1));
        this.workloads = new Workloads(cluster);
        this.nodeFaults = new NodeFaults(cluster);
    }

    private static VcjobBuilder train(String action) {
        return vcjob("train", 2)
                .withSpec("{'maxRetry': 1, 'policies': [{'event': 'PodEvicted', 'action': '%s'}]}".formatted(action))
                .withPodSpec(NodeFaults.EVICTED_AT_ONCE);
    }

    private static VcjobBuilder withNfsVolume(String action, boolean readOnly) {
        return train(action).withPodSpec("""
                {'volumes': [{'name': 'data', 'nfs': {'server': 'files', 'path': '/'}}],
                 'containers': [{'name': 'c', 'image': 'i', 'resources': {'limits': {'cpu': '1'}},
                                 'volumeMounts': [{'name': 'data', 'mountPath': '/data', 'readOnly': %s}]}]}""".formatted(readOnly));
    }

    /** Runs the job, and returns the node of train-w-1. */
    private String run(VcjobBuilder job) {
        workloads.submit(job);
        workloads.awaitState("train", "Running", "GangStarted");
        return cluster.pod(POD).getSpec().getNodeName();
    }

    private JobStatus status() {
        return cluster.jobStatus("train");
    }

    private void awaitRestart() {
        cluster.eventually(() -> assertThat(status())
                .extracting(
                        status -> status.state().reason(),
                        JobStatus::version,
                        JobStatus::running,
                        JobStatus::retryCount)
                .containsExactly("GangStarted", 1, 2, 0));
    }

    @Test
    void theGangIsRestartedElsewhereWithoutSpendingARetry() {
        String dead = run(withNfsVolume("RestartJob", true));

        nodeFaults.kill(dead);

        awaitRestart();
        assertThat(workloads.nodesOf("train")).doesNotContain(dead);
        cluster.awaitEvent("train", "PodLost", "pod train-w-1 was force-deleted");
    }

    @Test
    void theJobIsTerminatedThoughTheNodeDiedWhileTheControllerWasDown() {
        String dead = run(train("TerminateJob"));
        cluster.kill(Component.CONTROLLER);
        nodeFaults.kill(dead);

        cluster.start(Component.CONTROLLER);

        workloads.awaitState("train", "Terminated", "PodEvicted");
        assertThat(cluster.pods()).isEmpty();
    }

    @Test
    void aPodThatMayStillBeWritingWaitsForTheOutOfServiceTaint() {
        String dead = run(withNfsVolume("RestartJob", false));

        nodeFaults.kill(dead);

        workloads.awaitState("train", "Restarting", "PodLost");
        assertThat(status().state().message()).contains(POD, "kubectl taint node " + dead, "\"data\"");
        cluster.eventuallyAndConsistently(() -> assertThat(cluster.pods())
                .extracting(pod -> pod.getMetadata().getName())
                .containsExactly(POD));
        nodeFaults.markOutOfService(dead);
        awaitRestart();
    }

    @Test
    void deletingTheNodeEndsTheWait() {
        String dead = run(withNfsVolume("RestartJob", false));
        nodeFaults.kill(dead);
        workloads.awaitState("train", "Restarting", "PodLost");

        cluster.client().resources(Node.class).withName(dead).delete();

        // The pod garbage collector runs every 20 s, and deletes a pod 40 s after its node has gone.
        Await.atMost(Cluster.TIMEOUT.plusSeconds(80))
                .until(() -> !status().state().reason().equals("PodLost"));
        awaitRestart();
    }

    @Test
    void aJobMayOptInToForceDeletion() {
        nodeFaults.kill(run(withNfsVolume("TerminateJob", false)));
        workloads.awaitState("train", "Terminating", "PodLost");

        assertThat(cluster.kubectl("annotate", "vcjob", "train", Keys.FORCE_DELETE_LOST_PODS + "=yes")
                        .stderr())
                .contains("neither \"true\" nor \"false\"");
        cluster.kubectl("annotate", "vcjob", "train", Keys.FORCE_DELETE_LOST_PODS + "=true")
                .orThrow();

        workloads.awaitState("train", "Terminated", "PodEvicted");
    }

    @Test
    void aNodeThatComesBackEndsTheWait() {
        String dead = run(withNfsVolume("RestartJob", false));
        nodeFaults.kill(dead);
        workloads.awaitState("train", "Restarting", "PodLost");

        nodeFaults.recover(dead);

        awaitRestart();
    }

    @Test
    void aFinalizerHoldsTheJobUpAndIsNamedEvenAfterTheNodeIsDeleted() {
        String dead = run(train("RestartJob"));
        cluster.patch(Pod.class, POD, "{\"metadata\": {\"finalizers\": [\"example.com/keep\"]}}");

        nodeFaults.kill(dead);

        cluster.eventually(() -> assertThat(status().state().message()).contains(POD, "example.com/keep"));
        cluster.client().resources(Node.class).withName(dead).delete();
        cluster.eventually(
                () -> assertThat(status().state().message()).contains("no longer exists", "example.com/keep"));
        cluster.patch(Pod.class, POD, "{\"metadata\": {\"finalizers\": null}}");
        awaitRestart();
    }

    @Test
    void aDeletedJobsLostPodIsRemovedAndAnotherOwnersIsNot() {
        VcjobBuilder slow = vcjob("train", 2).withPodSpec("{'terminationGracePeriodSeconds': 1}");
        String dead = run(slow);
        nodeFaults.kill(dead);
        cluster.create("""
                ---
                {apiVersion: v1, kind: Pod, metadata: {name: train-x-0, labels: {volcano.sh/job-name: train}},
                 spec: {nodeName: %s, terminationGracePeriodSeconds: 1, containers: [{name: c, image: i}]}}""".formatted(dead));
        cluster.client().pods().withName("train-x-0").delete();

        cluster.client().resources(Job.class).withName("train").delete();
        String next = run(slow);
        assertThat(next).isNotEqualTo(dead);

        nodeFaults.kill(next);
        cluster.kubectl("delete", "vcjob", "train", "--cascade=foreground", "--wait=false")
                .orThrow();

        cluster.eventually(() -> assertThat(cluster.list(Job.class)).isEmpty());
        assertThat(cluster.pods())
                .extracting(pod -> pod.getMetadata().getName())
                .containsExactly("train-x-0");
    }
}

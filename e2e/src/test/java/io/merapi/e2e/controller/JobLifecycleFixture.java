package io.merapi.e2e.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.batch.JobStatus;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.NodeFixture;

/** Ends pods, sends Commands and waits for Job statuses, in a cluster with all three services and one large node. */
record JobLifecycleFixture(Cluster cluster) {
    JobLifecycleFixture {
        cluster.add(NodeFixture.node("big").cpu(100).label("kubernetes.io/os", "linux"));
    }

    void awaitStatus(String job, String phase, int running, int retries) {
        cluster.eventually(() -> assertThat(cluster.jobStatus(job))
                .extracting(status -> status.state().phase(), JobStatus::running, JobStatus::retryCount)
                .containsExactly(phase, running, retries));
    }

    /** Waits until a new pod with the same name is running. */
    void awaitReplacement(Pod old) {
        cluster.eventually(() -> {
            Pod pod = cluster.pod(old.getMetadata().getName());
            assertThat(pod.getMetadata().getUid())
                    .isNotEqualTo(old.getMetadata().getUid());
            assertThat(pod.getStatus().getPhase()).isEqualTo("Running");
        });
    }

    /** Waits until the pod exists, and makes it exit with this code. */
    void endPod(String pod, int exitCode) {
        cluster.eventually(() -> cluster.endPod(pod, exitCode));
    }

    static String command(String action, HasMetadata target) {
        return """
                ---
                {apiVersion: bus.volcano.sh/v1alpha1, kind: Command, metadata: {generateName: order-}, action: %s,
                 target: {apiVersion: %s, kind: %s, name: %s, uid: %s}}""".formatted(
                        action,
                        target.getApiVersion(),
                        target.getKind(),
                        target.getMetadata().getName(),
                        target.getMetadata().getUid());
    }

    void sendCommand(String action, HasMetadata target) {
        cluster.create(command(action, target));
    }
}

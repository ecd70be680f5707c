package io.merapi.e2e.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.NodeFixture;
import io.merapi.e2e.harness.Workloads;
import java.util.List;

/**
 * Submits Jobs, and enqueues and binds them in place of the stopped scheduler, so that a test can observe each step of
 * the controller.
 */
record ManualScheduler(Cluster cluster) {
    private static final String NODE = "large";

    ManualScheduler {
        cluster.add(NodeFixture.node(NODE).cpu(1000));
    }

    /** A job of one task named w. {@code settings} are more entries of its spec, such as {@code minAvailable: 1}. */
    static String job(String name, int replicas, String... settings) {
        return """
                apiVersion: batch.volcano.sh/v1alpha1
                kind: Job
                metadata: {name: %s}
                spec:
                  %s
                  tasks:
                    - name: w
                      replicas: %d
                      template:
                        spec:
                          restartPolicy: Never
                          containers: [{name: main, image: busybox, resources: {limits: {cpu: "1"}}}]
                """.formatted(name, String.join("\n  ", settings), replicas);
    }

    void enqueue(String job) {
        cluster.eventually(() -> cluster.patch(
                PodGroup.class, new Workloads(cluster).groupNameOf(job), "{\"status\":{\"phase\":\"Inqueue\"}}"));
    }

    /** Submits a job and takes it as far as Running. */
    void run(String name, int replicas, String... settings) {
        cluster.create(job(name, replicas, settings));
        enqueue(name);
        awaitPods(name, replicas);
        cluster.podsOf(name).forEach(pod -> bind(pod.getMetadata().getName()));
        cluster.eventually(() -> assertThat(cluster.jobStatus(name).running()).isEqualTo(replicas));
    }

    void bind(String pod) {
        cluster.bind(pod, NODE);
    }

    void awaitPods(String job, int count) {
        cluster.eventually(() -> assertThat(cluster.podsOf(job)).hasSize(count));
    }

    List<String> podNames() {
        return cluster.pods().stream().map(pod -> pod.getMetadata().getName()).toList();
    }
}

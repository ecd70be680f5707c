package io.merapi.e2e.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.NodeFixture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A Deployment or StatefulSet that is scheduled as a gang can be rolled out, and its PodGroup follows the new template.
 */
@EndToEnd
class RollingUpdateTest {
    private static String workload(String kind, int minMember, String settings, int cpus) {
        return """
                apiVersion: apps/v1
                kind: %s
                metadata: {name: web, annotations: {scheduling.volcano.sh/group-min-member: "%d"}}
                spec:
                  replicas: 3
                  selector: {matchLabels: {app: web}}
                  %s
                  template:
                    metadata: {labels: {app: web}}
                    spec: {schedulerName: volcano, containers: [{name: c, image: i, resources: {requests: {cpu: "%d"}}}]}""".formatted(kind, minMember, settings, cpus);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Deployment  | strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
            StatefulSet | podManagementPolicy: Parallel
            """)
    void aGangIsRolledToItsNewTemplateAndItsGroupFollows(String kind, String settings, Cluster cluster) {

        cluster.add(NodeFixture.node("big").cpu(100));

        // Each pair is minMember and the CPUs of a pod. The second changes the template, and the third changes no pod.
        for (int[] terms : new int[][] {{3, 1}, {3, 2}, {2, 2}}) {
            cluster.apply(workload(kind, terms[0], settings, terms[1]));
            cluster.kubectl("rollout", "status", kind + "/web", "--timeout=60s").orThrow();
            cluster.eventually(() -> assertThat(cluster.list(PodGroup.class))
                    .singleElement()
                    .extracting(
                            group -> group.getSpec().minMember(),
                            group -> group.getSpec().minResources().get("cpu").toString())
                    .containsExactly(terms[0], Integer.toString(terms[0] * terms[1])));
        }
        cluster.kubectl("delete", kind + "/web").orThrow();
    }
}

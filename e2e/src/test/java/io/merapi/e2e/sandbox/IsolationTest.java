package io.merapi.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.scheduling.Queue;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import org.junit.jupiter.api.RepeatedTest;

/** A test sees none of the nodes, pods and queues of the test before it. */
@EndToEnd
class IsolationTest {
    @RepeatedTest(2)
    void aTestSeesNothingOfTheOneBefore(Cluster cluster) {
        assertThat(cluster.list(Node.class)).isEmpty();
        assertThat(cluster.client().pods().inAnyNamespace().list().getItems()).isEmpty();
        assertThat(cluster.list(Queue.class))
                .extracting(queue -> queue.getMetadata().getName())
                .containsExactly("default", "root");
        assertThat(cluster.queue("default").getSpec().weight()).isEqualTo(1);

        cluster.addNodes(2, node -> node.cpu(1));
        cluster.patch(Queue.class, "default", "{\"spec\": {\"weight\": 7}}");
        cluster.create("""
                apiVersion: scheduling.k8s.io/v1
                kind: PriorityClass
                metadata: {name: litter}
                value: 1
                ---
                apiVersion: scheduling.volcano.sh/v1beta1
                kind: Queue
                metadata: {name: litter}
                spec: {weight: 2}
                ---
                apiVersion: v1
                kind: Pod
                metadata: {name: litter, finalizers: [example.com/stuck]}
                spec:
                  nodeName: node-0
                  containers: [{name: main, image: busybox}]
                """);
    }
}

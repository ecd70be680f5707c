package io.merapi.e2e.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The two Flink operators, Apache's and Spotify's, both replayed. */
@EndToEnd
class FlinkTest {
    private final Cluster cluster;
    private final IntegrationFixture fixture;

    FlinkTest(Cluster cluster) {
        this.cluster = cluster;
        this.fixture = IntegrationFixture.create(cluster);
    }

    /**
     * With Apache's operator, Flink creates the pods itself: a Deployment for the JobManager, which also owns the
     * TaskManager pods.
     */
    @Test
    void theJobManagerStartsAloneAndItsTaskManagersTogether() {
        fixture.addNode(3);
        JsonNode spec = Json.MAPPER
                .valueToTree(fixture.submit(IntegrationFixture.example("flink-deployment.yaml")))
                .path("spec");
        HasMetadata deployment = fixture.submit("""
                apiVersion: apps/v1
                kind: Deployment
                metadata: {name: states}
                spec:
                  selector: {matchLabels: {component: jobmanager}}
                  template:
                    metadata: {labels: {component: jobmanager}, annotations: %s}
                    spec: {schedulerName: %s, containers: [{name: flink, image: flink, resources: {requests: {cpu: 1}}}]}
                """.formatted(
                        spec.at("/podTemplate/metadata/annotations"), spec.at("/podTemplate/spec/schedulerName")));
        fixture.awaitRunning(
                fixture.awaitGroupOf("component=jobmanager").getMetadata().getName(), 1);

        OperatorPods taskManagers = OperatorPods.of("component=taskmanager", deployment);
        for (String template : List.of("/podTemplate", "/taskManager/podTemplate")) {
            for (var annotation : spec.at(template + "/metadata/annotations").properties()) {
                taskManagers = taskManagers.withAnnotation(
                        annotation.getKey(), annotation.getValue().asText());
            }
        }
        new ReplayedOperator(fixture).scalesPodsTo(3, taskManagers);
        PodGroup group = fixture.awaitGroupOf("component=taskmanager");
        assertThat(group.getSpec().queue()).isEqualTo("team");
        fixture.assertStartsAllOrNothing(group.getMetadata().getName(), 3);

        cluster.client().resource(deployment).delete();
        cluster.eventually(() -> assertThat(cluster.list(PodGroup.class)).isEmpty());
    }

    /** Spotify's operator creates one PodGroup, and includes the storage of the pods' PVCs in its minResources. */
    @Test
    void aGroupThatAnOperatorMakesStartsWhole() {
        var operator = new ReplayedOperator(fixture);
        fixture.addNode(2);
        HasMetadata flink = fixture.submit(
                "---\n{apiVersion: flinkoperator.k8s.io/v1beta1, kind: FlinkCluster, metadata: {name: words}}");
        operator.writesPodGroup(
                "flink-words", flink, "queue: team, minMember: 3, minResources: {cpu: 3, memory: 6Gi, storage: 20Gi}");
        operator.scalesPodsTo(1, OperatorPods.of("component=jobmanager", null).inGroup("flink-words"));
        operator.scalesPodsTo(2, OperatorPods.of("component=taskmanager", null).inGroup("flink-words"));

        fixture.assertStartsAllOrNothing("flink-words", 3);
    }
}

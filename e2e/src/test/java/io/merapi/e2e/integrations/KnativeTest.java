package io.merapi.e2e.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Knative's JobSink, which creates a batch/v1 Job from its template for each event. */
@EndToEnd
class KnativeTest {
    private final Cluster cluster;
    private final IntegrationFixture fixture;

    KnativeTest(Cluster cluster) {
        this.cluster = cluster;
        this.fixture = IntegrationFixture.create(cluster);
    }

    private void deliver(HasMetadata sink, String event) {
        ObjectNode job = Json.MAPPER
                .<ObjectNode>valueToTree(sink)
                .withObject("/spec/job")
                .put("apiVersion", "batch/v1")
                .put("kind", "Job");
        job.withObjectProperty("metadata")
                .put("name", event)
                .set("ownerReferences", Json.MAPPER.valueToTree(OperatorPods.ownerReferences(sink)));
        fixture.submit(job.toString());
    }

    private String groupOf(String event) {
        return fixture.awaitGroupOf("job-name=" + event).getMetadata().getName();
    }

    private static String byCoscheduling() {
        return IntegrationFixture.example("job-sink.yaml")
                .replace(Keys.GROUP_MIN_MEMBER, "unused")
                .replace(
                        "\n        metadata:\n",
                        "\n        metadata:\n          labels: {" + Keys.COSCHEDULING_GROUP + ": trio}\n");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachEventsPodsAreAGangOfTheirOwn(boolean byCoscheduling) {
        fixture.addNode(5);
        if (byCoscheduling) {
            fixture.submit(IntegrationFixture.example("coscheduling.yaml").split("---", -1)[0]);
        }
        HasMetadata sink =
                fixture.submit(byCoscheduling ? byCoscheduling() : IntegrationFixture.example("job-sink.yaml"));

        deliver(sink, "first");
        fixture.awaitRunning(groupOf("first"), 3);
        deliver(sink, "second");
        String second = groupOf("second");
        assertThat(cluster.podGroup(second).getSpec().queue()).isEqualTo("team");
        fixture.awaitWaiting(second, 3, "cpu");
        fixture.finish("job-name=first", 0);
        fixture.awaitRunning(second, 3);
    }

    @Test
    void anEventThatComesBeforeItsCoschedulingGroupWaitsForIt() {
        fixture.addNode(2);
        fixture.ensureCrd("scheduling.x-k8s.io/v1alpha1", "PodGroup");
        deliver(fixture.submit(byCoscheduling()), "early");
        cluster.eventually(() -> assertThat(cluster.list(Event.class))
                .anyMatch(event -> event.getMessage().contains("\"trio\" does not exist")));

        fixture.submit(IntegrationFixture.example("coscheduling.yaml").split("---", -1)[0]);
        fixture.assertStartsAllOrNothing(groupOf("early"), 3);
    }
}

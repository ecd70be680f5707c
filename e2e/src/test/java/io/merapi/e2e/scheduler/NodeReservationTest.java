package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.WireValues;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.nodereservation.NodeReservationStatus;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** A maintenance window from its validation to its deletion. The scheduler's scenarios have the finer rules. */
@EndToEnd
class NodeReservationTest {
    private static final String RACK = "nodeSelector: {matchLabels: {rack: a}}, ";

    private final Cluster cluster;
    private final Workloads workloads;

    NodeReservationTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    private static String window(String spec) {
        return "{apiVersion: merapi.io/v1alpha1, kind: NodeReservation, metadata: {name: firmware}, spec: {%s}}"
                .formatted(spec);
    }

    private static String inHours(int hours) {
        return "start: '" + WireValues.formatTime(Instant.now().plus(Duration.ofHours(hours))) + "', ";
    }

    private String reply(String spec) {
        return cluster.dryRun(window(spec)).stderr();
    }

    @Test
    void mistakesAreRefusedOrWarnedOf() {
        assertThat(reply("nodeSelector: {}, " + inHours(1) + "duration: 1h")).contains("needs matchLabels");
        assertThat(reply(inHours(1) + "duration: 1h")).contains("spec.nodeSelector: Required");
        assertThat(reply(RACK + "start: tomorrow, duration: 1h")).contains("spec.start", "date-time");
        assertThat(reply(RACK + inHours(1) + "duration: 2d")).contains("must be a duration above 0");
        assertThat(reply(RACK + inHours(1) + "duration: 1h, queues: [absent]"))
                .contains("Warning", "queue \"absent\" does not exist", "matches no node");
    }

    @Test
    void onlyAShortJobStartsBeforeTheWindowAndIsEvictedWhenThatComesEarly() {
        cluster.add(node("racked").label("rack", "a"));
        cluster.apply(window(RACK + inHours(2) + "duration: 1h"));
        cluster.eventually(() ->
                assertThat(cluster.kubectl("get", "nodereservations").stdout()).containsPattern("firmware +Draining"));
        workloads.submit(vcjob("short", 1).withSpec("{'runningEstimate': '1h'}"), vcjob("unknown", 1));
        workloads.awaitPhase("short", "Running");
        workloads.awaitState("unknown", "Pending", "NodeReserved");
        workloads.awaitMessage("unknown", "NodeReservation \"firmware\"");

        cluster.apply(window(RACK + inHours(0) + "duration: 1h, evictRunning: true"));
        cluster.eventually(
                () -> assertThat(workloads.boundCounts("short", "unknown")).containsExactly(0, 0));
        cluster.eventually(
                () -> assertThat(cluster.list(NodeReservation.class).getFirst().getStatus())
                        .extracting(
                                NodeReservationStatus::phase,
                                NodeReservationStatus::nodes,
                                NodeReservationStatus::remainingPods)
                        .containsExactly("Active", 1, 0));

        cluster.kubectl("delete", "nodereservation", "firmware").orThrow();
        workloads.awaitBound("short", 1);
        workloads.awaitBound("unknown", 1);
        assertThat(cluster.jobStatus("short").retryCount()).isZero();
    }
}

package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.usage.UsageRecord;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.api.usage.UsageRecordSpec;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Usage on a real API server. A new scheduler writes at once what it has filled in, so no test waits for a timer. */
@EndToEnd
class UsageReportTest {
    private static final String QUEUE = "metered";

    @Test
    void agreesWithThePodsAfterTwoKills(Cluster cluster, @TempDir Path folder) throws IOException {
        var workloads = new Workloads(cluster.add(node("n").cpu(8).resource("amd.com/gpu", 4)));
        UserShell shell = UserShell.of(cluster, folder);
        workloads.submit(
                queue(QUEUE, "weight: 1"),
                vcjob("long", 2).limit("amd.com/gpu", "1").queue(QUEUE),
                vcjob("short", 1).limit("amd.com/gpu", "1").queue(QUEUE));
        cluster.eventually(() -> assertThat(cluster.runningPods()).hasSize(3));
        cluster.eventually(() -> assertThat(cluster.service(Component.SCHEDULER)
                        .metric("merapi_usage_seconds_total", "queue=\"" + QUEUE + "\"", "resource=\"merapi.io/gpu\""))
                .isPositive());

        // A record of the first scheduler would have its own times, which differ from the pods' by up to a second.
        cluster.kill(Component.SCHEDULER);
        cluster.client().resources(UsageRecord.class).delete();
        var expired = new UsageRecord();
        expired.setMetadata(new ObjectMetaBuilder()
                .withName("2020-01-01-0")
                .addToLabels(UsageRecordName.FINAL_LABEL, "true")
                .build());
        expired.setSpec(new UsageRecordSpec("2020-01-02T00:00:00Z", null, List.of(), List.of()));
        cluster.client().resource(expired).create();
        restartAndAwaitRecords(cluster);
        // The scheduler has listed only its metadata, which is enough to delete it.
        cluster.eventually(
                () -> assertThat(cluster.client().resource(expired).get()).isNull());
        cluster.kill(Component.SCHEDULER);
        Instant firstWrite = recordedThrough(cluster);
        cluster.eventually(() -> assertThat(Instant.now()).isAfter(firstWrite.plusSeconds(1)));
        cluster.endPod("short-w-0", 0);
        workloads.awaitPhase("short", "Completed");
        restartAndAwaitRecords(cluster);

        Instant through = recordedThrough(cluster);
        double gpuSeconds = cluster.pods().stream()
                .mapToDouble(pod -> seconds(pod, through))
                .sum();
        JsonNode report = shell.json("kubectl merapi usage --by user --since 1d --queue " + QUEUE);
        assertThat(report.path("rows")).hasSize(1);
        assertThat(report.at("/rows/0/user").asText())
                .isEqualTo(cluster.job("long").getMetadata().getAnnotations().get("merapi.io/user"));
        assertThat(report.at("/rows/0/hours").path("merapi.io/gpu").asDouble() * 3600)
                .isCloseTo(gpuSeconds, withinPercentage(1));

        JsonNode saved = shell.json("kubectl merapi snapshot cluster.json;"
                + " kubectl merapi usage --snapshot cluster.json --queue " + QUEUE);
        assertThat(saved.path("totalHours")).isEqualTo(report.path("totalHours"));
        assertThat(saved.at("/rows/0/decayedHours").path("merapi.io/gpu").asDouble() * 3600)
                .isCloseTo(gpuSeconds, withinPercentage(1));
    }

    private static void restartAndAwaitRecords(Cluster cluster) {
        Instant started = Instant.now();
        cluster.start(Component.SCHEDULER);
        cluster.eventually(() -> assertThat(records(cluster))
                .filteredOn(record -> Instant.parse(record.getSpec().through()).isAfter(started))
                .hasSizeGreaterThanOrEqualTo(2));
    }

    private static List<UsageRecord> records(Cluster cluster) {
        return cluster.client().resources(UsageRecord.class).list().getItems();
    }

    private static Instant recordedThrough(Cluster cluster) {
        return records(cluster).stream()
                .map(record -> Instant.parse(record.getSpec().through()))
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }

    private static double seconds(Pod pod, Instant through) {
        Instant bound = pod.getStatus().getConditions().stream()
                .filter(condition -> condition.getType().equals("PodScheduled"))
                .map(condition -> Instant.parse(condition.getLastTransitionTime()))
                .findFirst()
                .orElseThrow();
        ContainerStateTerminated exit =
                pod.getStatus().getContainerStatuses().getFirst().getState().getTerminated();
        return Duration.between(bound, exit == null ? through : Instant.parse(exit.getFinishedAt()))
                        .toMillis()
                / 1e3;
    }
}

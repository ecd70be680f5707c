package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.PodGroupStatus;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The scheduler's conditions, Events, queue status and metrics, and the reload of its configuration. */
@EndToEnd
class StatusReportingTest {
    private final Cluster cluster;
    private final Workloads workloads;

    StatusReportingTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @Test
    void aWaitShowsOnTheGroupThePodsTheEventsAndTheMetrics() {
        String message = "3 pods must start together and need 3 cpu, more than the nodes that they may use have in all";
        cluster.add(node("n").cpu(2));
        workloads.submit(vcjob("j", 3));
        cluster.eventually(() -> {
            PodGroup group = workloads.groupOf("j");
            assertThat(group.getStatus().phase()).isEqualTo("Inqueue");
            assertThat(group.getStatus().conditions())
                    .extracting(PodGroupCondition::type, PodGroupCondition::reason, PodGroupCondition::message)
                    .containsExactly(tuple("Unschedulable", "GangTooLarge", message));
            assertThat(cluster.eventsOf(group.getMetadata().getName()))
                    .extracting(Event::getType, Event::getReason, Event::getMessage)
                    .contains(tuple("Warning", "Unschedulable", message));
            assertThat(workloads.scheduledCondition("j-w-2"))
                    .extracting(PodCondition::getStatus, PodCondition::getReason, PodCondition::getMessage)
                    .containsExactly("False", "Unschedulable", message);
            assertThat(cluster.eventsOf("j-w-2")).extracting(Event::getReason).contains("FailedScheduling");
            assertThat(cluster.service(Component.SCHEDULER).metric("volcano_unschedule_job_count"))
                    .isEqualTo(1);
        });
    }

    @Test
    void aStartShowsOnTheGroupTheQueuesTheEventsAndTheMetrics() {
        cluster.add(node("n").resource("nvidia.com/gpu", 2));
        workloads.submit(vcjob("j", 2).limit("nvidia.com/gpu", "1"));
        cluster.eventually(() -> {
            PodGroupStatus status = workloads.groupOf("j").getStatus();
            assertThat(List.of(
                            status.phase(),
                            status.running(),
                            status.conditions().getFirst().type()))
                    .containsExactly("Running", 2, "Scheduled");
            for (String queue : List.of("default", "root")) {
                assertThat(Quantities.amounts(cluster.queue(queue).getStatus().allocated()))
                        .isEqualTo(Map.of(
                                "cpu",
                                2000L,
                                "memory",
                                0L,
                                "pods",
                                2L,
                                "nvidia.com/gpu",
                                2L,
                                "merapi.io/gpu",
                                2000L,
                                "gpu.merapi.io/nvidia-gpu",
                                2000L));
            }
            assertThat(cluster.eventsOf("j-w-0")).extracting(Event::getReason).containsExactly("Scheduled");
            assertThat(cluster.service(Component.SCHEDULER)
                            .metric(
                                    "volcano_queue_allocated_scalar_resources",
                                    "queue_name=\"default\"",
                                    "resource=\"nvidia.com/gpu\""))
                    .isEqualTo(2000);
            assertThat(cluster.service(Component.SCHEDULER)
                            .metric("volcano_e2e_scheduling_latency_milliseconds_bucket", "le=\"+Inf\""))
                    .isPositive();
            assertThat(cluster.service(Component.SCHEDULER)
                            .metric("volcano_schedule_attempts_total", "result=\"scheduled\""))
                    .isGreaterThanOrEqualTo(2);
        });

        workloads.finish("j");
        cluster.eventually(() -> {
            assertThat(Quantities.amounts(cluster.queue("default").getStatus().allocated()))
                    .isEqualTo(Map.of("cpu", 0L, "memory", 0L, "pods", 0L));
            assertThat(cluster.service(Component.SCHEDULER).metrics()).doesNotContain("volcano_job_share{");
        });
    }

    @Test
    void neitherANewNodeNorARestartRewritesAWaitingGang() {
        cluster.add(node("first"));
        workloads.submit(vcjob("j", 20));
        workloads.awaitUnschedulablePods("j", 20);
        workloads.awaitReason("j", "GangTooLarge");
        List<String> before = versionsOfGang();

        cluster.add(node("second"));
        cluster.kill(Component.SCHEDULER);
        cluster.start(Component.SCHEDULER);
        workloads.submit(vcjob("later", 1));
        workloads.awaitBound("later", 1);
        cluster.eventuallyAndConsistently(() -> assertThat(versionsOfGang()).isEqualTo(before));
    }

    @Test
    void theConfigurationIsReloadedAndAWrongOneLeavesTheLastGoodInForce() {
        cluster.addNodes(3, node -> node.cpu(4));
        cluster.setSchedulerConf("""
                actions: enqueue, allocate
                tiers:
                - plugins:
                  - name: gang
                  - name: nodeorder
                    enableNodeOrdr: true
                """);
        assertThat(cluster.service(Component.SCHEDULER).log())
                .contains("line 6: unknown key \"enableNodeOrdr\"; did you mean \"enableNodeOrder\"?");
        cluster.setSchedulerConf("# next\nactions: enqueue, alocate\n");
        assertThat(cluster.service(Component.SCHEDULER).log()).contains("line 2: unknown action \"alocate\"");
        assertThat(cluster.service(Component.SCHEDULER).metric("merapi_scheduler_config_accepted"))
                .isZero();

        workloads.submit(vcjob("spread", 3));
        cluster.eventually(
                () -> assertThat(workloads.nodesOf("spread")).containsExactlyInAnyOrder("node-0", "node-1", "node-2"));
    }

    private List<String> versionsOfGang() {
        return Stream.concat(cluster.podsOf("j").stream(), Stream.of(workloads.groupOf("j")))
                .map(object -> object.getMetadata().getResourceVersion())
                .toList();
    }
}

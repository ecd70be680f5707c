package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.RESTART_WITH_ONE_RETRY;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.sandbox.config.Component.SCHEDULER;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.Job;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Bind requests that hang, arrive late, or race with those of another scheduler. */
@EndToEnd
class BindFaultsTest {

    private final Cluster cluster;
    private final Workloads workloads;

    BindFaultsTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @Test
    void aHangingBindBlocksNoOtherAndEndsWithAReason() throws IOException {
        cluster.add(node("n").cpu(105));
        try (var proxy = new FaultProxy(cluster, SCHEDULER)) {
            var tries = new AtomicInteger();
            var othersRan = new AtomicBoolean();
            proxy.intercept(call -> {
                if (!call.isBindOf("stuck-w-0")) {
                    call.pass();
                } else if (tries.incrementAndGet() > 1 && othersRan.get()) {
                    call.fail(504);
                }
            });
            workloads.submit(vcjob("stuck", 1));
            cluster.eventually(() -> assertThat(tries).hasPositiveValue());

            workloads.submit(IntStream.range(0, 100)
                    .mapToObj(index -> vcjob("ordinary-" + index, 1))
                    .toArray());
            cluster.eventually(() -> assertThat(cluster.client()
                            .pods()
                            .withField("spec.nodeName", "n")
                            .list()
                            .getItems())
                    .hasSize(100));
            othersRan.set(true);

            cluster.eventually(
                    () -> assertThat(cluster.pod("stuck-w-0").getStatus().getConditions())
                            .anyMatch(condition -> condition.getMessage().startsWith("the pod could not be bound")));
        }
    }

    @Test
    void overcommitByAFormerLeaderOrAnotherSchedulerIsRepairedWithoutSpendingARetry() throws IOException {
        cluster.add(
                node("first").cpu(1).label("place", "first"),
                node("second").cpu(1).label("place", "second"));
        workloads.submit(
                Workloads.HIGH_PRIORITY_CLASS,
                vcjob("ours", 1).withSpec(RESTART_WITH_ONE_RETRY).nodeSelector("place", "second"));
        workloads.awaitBound("ours", 1);
        try (var proxy = new FaultProxy(cluster, SCHEDULER)) {
            var held = new AtomicReference<FaultProxy.ProxiedRequest>();
            proxy.intercept(call -> {
                if (call.isBindOf("late-w-0")) {
                    held.set(call);
                } else {
                    call.pass();
                }
            });
            workloads.submit(vcjob("late", 1).withSpec(RESTART_WITH_ONE_RETRY).nodeSelector("place", "first"));
            cluster.eventually(() -> assertThat(held).doesNotHaveNullValue());
            cluster.kill(SCHEDULER);
            proxy.stopIntercepting();
            workloads.submit(vcjob("urgent", 1)
                    .withSpec(RESTART_WITH_ONE_RETRY)
                    .nodeSelector("place", "first")
                    .priorityClass("high"));
            cluster.eventually(() -> workloads.groupOf("urgent"));
            cluster.start(SCHEDULER);
            workloads.awaitBound("urgent", 1);

            held.get().pass();
            workloads.awaitBound("late", 1);
            workloads.submit(
                    "{apiVersion: v1, kind: Pod, metadata: {name: foreign}, spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}}");
            cluster.bind("foreign", "second");

            cluster.eventuallyAndConsistently(() -> {
                assertThat(workloads.boundCounts("late", "urgent")).containsExactlyInAnyOrder(0, 1);
                assertThat(workloads.boundPods("ours")).isEmpty();
            });
            cluster.awaitEvent("ours-w-0", "Evict", "node second was overbooked");
            cluster.add(
                    node("third").cpu(1).label("place", "first"),
                    node("fourth").cpu(1).label("place", "second"));
            cluster.eventuallyAndConsistently(() ->
                    assertThat(workloads.boundCounts("late", "urgent", "ours")).containsOnly(1));
            assertThat(cluster.list(Job.class)).allMatch(job -> job.getStatus().retryCount() == 0);
        }
    }

    @Test
    void aPodThatItsKubeletRejectsIsReplacedWithoutSpendingARetry() {
        cluster.add(node("n").cpu(2));
        workloads.submit(vcjob("j", 2).withSpec(RESTART_WITH_ONE_RETRY));
        cluster.eventually(() -> assertThat(cluster.jobStatus("j").running()).isEqualTo(2));
        String rejectedUid = cluster.pod("j-w-0").getMetadata().getUid();

        cluster.kubectl(
                        "patch",
                        "pod",
                        "j-w-0",
                        "--subresource=status",
                        "--patch",
                        "{\"status\": {\"phase\": \"Failed\", \"reason\": \"OutOfcpu\"}}")
                .orThrow();

        cluster.eventually(
                () -> assertThat(cluster.pod("j-w-0").getMetadata().getUid()).isNotEqualTo(rejectedUid));
        workloads.awaitBound("j", 2);
        assertThat(cluster.jobStatus("j").retryCount()).isZero();
    }
}

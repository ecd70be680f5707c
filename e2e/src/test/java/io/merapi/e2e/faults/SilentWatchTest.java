package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.sandbox.config.Component.SCHEDULER;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** The scheduler detects a stalled watch even when none of its own writes is waiting to be confirmed by it. */
@EndToEnd
class SilentWatchTest {

    @Test
    void theSchedulerDetectsAStalledWatchThoughEveryBindWasConfirmed(Cluster cluster) throws IOException {
        var workloads = new Workloads(cluster);
        cluster.add(node("n").cpu(3));
        try (var proxy = new FaultProxy(cluster, SCHEDULER)) {
            var lost = new AtomicBoolean();
            var repeated = new AtomicReference<FaultProxy.ProxiedRequest>();
            proxy.intercept(call -> {
                if (!call.isBindOf("first-w-0")) {
                    call.pass();
                } else if (lost.compareAndSet(false, true)) {
                    call.passAndLoseResponse();
                } else {
                    repeated.set(call);
                }
            });
            workloads.submit(vcjob("first", 1));
            cluster.eventually(() -> {
                assertThat(repeated).doesNotHaveNullValue();
                assertThat(workloads.groupOf("first").getStatus().phase()).isEqualTo("Running");
            });

            // The only bind after the watches stall is a retry for a pod that the scheduler has already seen bound.
            proxy.stallWatches(watch -> !watch.path().contains("/leases"));
            proxy.stopIntercepting();
            repeated.get().pass();
            workloads.submit(vcjob("second", 1));
            workloads.awaitBound("second", 1);
            assertThat(cluster.service(SCHEDULER).log()).contains("reconnecting the watches");

            // Now only the PodGroup watch stalls, so the scheduler sees the pods but not their group.
            cluster.eventually(
                    () -> assertThat(proxy.stallWatches(watch -> watch.path().endsWith("/podgroups")))
                            .isNotEmpty());
            workloads.submit(vcjob("third", 1));
            workloads.awaitBound("third", 1);
        }
    }
}

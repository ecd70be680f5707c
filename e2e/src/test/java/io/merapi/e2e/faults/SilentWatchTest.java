package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Vcjob.vcjob;
import static io.merapi.sandbox.Component.SCHEDULER;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Scene;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

/** Watches fall silent at moments when none of the scheduler's own writes would reveal it. */
@EndToEnd
class SilentWatchTest {

    @Test
    void theSchedulerNoticesThoughEveryBindHasShown(Cluster cluster) throws IOException {
        var scene = new Scene(cluster);
        cluster.add(node("n").cpu(3));
        try (var proxy = new FaultProxy(cluster, SCHEDULER)) {
            var lost = new AtomicBoolean();
            var repeated = new AtomicReference<FaultProxy.Call>();
            proxy.treat(call -> {
                if (!call.isBindOf("first-w-0")) {
                    call.pass();
                } else if (lost.compareAndSet(false, true)) {
                    call.loseReply();
                } else {
                    repeated.set(call);
                }
            });
            scene.submit(vcjob("first", 1));
            cluster.eventually(() -> {
                assertThat(repeated).doesNotHaveNullValue();
                assertThat(scene.groupOf("first").getStatus().phase()).isEqualTo("Running");
            });

            // The bind that follows the silence only repeats one whose pod the scheduler has already seen bound.
            proxy.silence(watch -> !watch.path().contains("/leases"));
            proxy.heal();
            repeated.get().pass();
            scene.submit(vcjob("second", 1));
            scene.awaitRunning("second", 1);
            assertThat(cluster.log(SCHEDULER)).contains("reconnecting the watches");

            // The pod watch is sound, and the scheduler never hears of the group.
            cluster.eventually(
                    () -> assertThat(proxy.silence(watch -> watch.path().endsWith("/podgroups")))
                            .isNotEmpty());
            scene.submit(vcjob("third", 1));
            scene.awaitRunning("third", 1);
        }
    }
}

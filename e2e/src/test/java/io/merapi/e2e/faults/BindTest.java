package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Vcjob.vcjob;
import static io.merapi.sandbox.Component.SCHEDULER;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.Job;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Scene;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Binds that hang, come late, or race with another scheduler's. */
@EndToEnd
class BindTest {

    private static final String FRAIL =
            "{'maxRetry': 1, 'policies': [{'events': ['PodEvicted', 'PodFailed'], 'action': 'RestartJob'}]}";

    private final Cluster cluster;
    private final Scene scene;

    BindTest(Cluster cluster) {
        this.cluster = cluster;
        this.scene = new Scene(cluster);
    }

    @Test
    void oneThatHangsHoldsUpNoOtherAndEndsWithAReason() throws IOException {
        cluster.add(node("n").cpu(105));
        try (var proxy = new FaultProxy(cluster, SCHEDULER)) {
            var tries = new AtomicInteger();
            var othersRan = new AtomicBoolean();
            proxy.treat(call -> {
                if (!call.isBindOf("stuck-w-0")) {
                    call.pass();
                } else if (tries.incrementAndGet() > 1 && othersRan.get()) {
                    call.fail(504);
                }
            });
            scene.submit(vcjob("stuck", 1));
            cluster.eventually(() -> assertThat(tries).hasPositiveValue());

            scene.submit(IntStream.range(0, 100)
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
    void aLateOneFromADeposedLeaderAndOneFromAnotherSchedulerAreRepairedAtNoCost() throws IOException {
        cluster.add(
                node("first").cpu(1).label("place", "first"),
                node("second").cpu(1).label("place", "second"));
        scene.submit(Scene.HIGH, vcjob("ours", 1).with(FRAIL).selecting("place", "second"));
        scene.awaitRunning("ours", 1);
        try (var proxy = new FaultProxy(cluster, SCHEDULER)) {
            var held = new AtomicReference<FaultProxy.Call>();
            proxy.treat(call -> {
                if (call.isBindOf("late-w-0")) {
                    held.set(call);
                } else {
                    call.pass();
                }
            });
            scene.submit(vcjob("late", 1).with(FRAIL).selecting("place", "first"));
            cluster.eventually(() -> assertThat(held).doesNotHaveNullValue());
            cluster.kill(SCHEDULER);
            proxy.heal();
            scene.submit(
                    vcjob("urgent", 1).with(FRAIL).selecting("place", "first").priority("high"));
            cluster.eventually(() -> scene.groupOf("urgent"));
            cluster.start(SCHEDULER);
            scene.awaitRunning("urgent", 1);

            held.get().pass();
            scene.awaitRunning("late", 1);
            scene.submit(
                    "{apiVersion: v1, kind: Pod, metadata: {name: foreign}, spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}}");
            cluster.bind("foreign", "second");

            cluster.steadily(() -> {
                assertThat(scene.counts("late", "urgent")).containsExactlyInAnyOrder(0, 1);
                assertThat(scene.running("ours")).isEmpty();
            });
            cluster.awaitEvent("ours-w-0", "Evict", "node second was overbooked");
            cluster.add(
                    node("third").cpu(1).label("place", "first"),
                    node("fourth").cpu(1).label("place", "second"));
            cluster.steadily(
                    () -> assertThat(scene.counts("late", "urgent", "ours")).containsOnly(1));
            assertThat(cluster.list(Job.class)).allMatch(job -> job.getStatus().retryCount() == 0);
        }
    }

    @Test
    void aPodThatItsKubeletTurnsAwayIsReplacedAtNoCost() {
        cluster.add(node("n").cpu(2));
        scene.submit(vcjob("j", 2).with(FRAIL));
        cluster.eventually(
                () -> assertThat(cluster.job("j").getStatus().running()).isEqualTo(2));
        String turnedAway = cluster.pod("j-w-0").getMetadata().getUid();

        cluster.kubectl(
                        "patch",
                        "pod",
                        "j-w-0",
                        "--subresource=status",
                        "--patch",
                        "{\"status\": {\"phase\": \"Failed\", \"reason\": \"OutOfcpu\"}}")
                .orThrow();

        cluster.eventually(
                () -> assertThat(cluster.pod("j-w-0").getMetadata().getUid()).isNotEqualTo(turnedAway));
        scene.awaitRunning("j", 2);
        assertThat(cluster.job("j").getStatus().retryCount()).isZero();
    }
}

package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Scene.HIGH;
import static io.merapi.e2e.harness.Vcjob.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Scene;
import io.merapi.e2e.harness.Veto;
import io.merapi.sandbox.Component;
import io.merapi.sandbox.Project;
import io.merapi.sandbox.kubelet.Script;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@EndToEnd
class EvictionTest {
    private final Cluster cluster;
    private final Scene scene;

    EvictionTest(Cluster cluster) {
        this.cluster = cluster;
        this.scene = new Scene(cluster);
    }

    @BeforeEach
    void theExamplesConfiguration() throws IOException {
        cluster.schedulerConf(Files.readString(Project.current().example("homelab/scheduler.conf")));
    }

    @Test
    void trainingBorrowsIdleGpusGivesThemUpWholeAndNeverDisplacesInference() throws IOException {
        cluster.addNodes(2, node -> node.resource("amd.com/gpu", 1).label(Keys.NODE_GROUP, "gpu"));
        cluster.apply(Files.readString(Project.current().example("homelab/queues.yaml")));
        scene.submit(
                HIGH,
                vcjob("train", 2)
                        .in("ml-training")
                        .priority("high")
                        .asking("amd.com/gpu", "1")
                        .with("{'maxRetry': 1, 'policies': [{'event': 'PodEvicted', 'action': 'RestartJob'}]}"));
        scene.awaitRunning("train", 2);
        scene.submit(vcjob("serve", 1).in("inference").asking("amd.com/gpu", "1"));
        cluster.awaitEvent("train-w-1", "Evict", "queue \"inference\" takes back its share");
        scene.awaitRunning("serve", 1);
        scene.submit(vcjob("serve-too", 1).in("inference").asking("amd.com/gpu", "1"));
        scene.awaitRunning("serve-too", 1);
        scene.submit(vcjob("small", 1).in("ml-training").priority("high").asking("amd.com/gpu", "1"));
        cluster.steadily(() ->
                assertThat(scene.counts("train", "small", "serve", "serve-too")).containsExactly(0, 0, 1, 1));
        assertThat(cluster.metric(Component.SCHEDULER, "volcano_total_preemption_attempts_total"))
                .isPositive();
        cluster.kubectl("delete", "vcjob", "small", "serve", "serve-too").orThrow();
        scene.awaitRunning("train", 2);
        assertThat(cluster.job("train").getStatus().retryCount()).isZero();
    }

    @Test
    void roomIsHeldWhileAVictimLingersThoughTheSchedulerIsKilled() {
        cluster.add(node("n").cpu(2));
        scene.submit(HIGH, vcjob("low", 2).podsWith("{'terminationGracePeriodSeconds': 600}"));
        scene.awaitRunning("low", 2);
        cluster.kubectl("annotate", "pod", "low-w-0", Script.IGNORES_SIGTERM + "=true")
                .orThrow();
        scene.submit(vcjob("urgent", 2).priority("high"));
        scene.awaitWaiting("urgent", "WaitingForEvictions");
        assertThat(scene.groupOf("urgent").getMetadata().getAnnotations().get(Keys.HOLD))
                .contains("eviction");
        cluster.awaitEvent("low-w-0", "Evict", "which has a higher priority");
        cluster.kill(Component.SCHEDULER);
        scene.submit(vcjob("thief", 1));
        cluster.start(Component.SCHEDULER);
        scene.awaitWaiting("thief", "NotEnoughResources");
        cluster.kubectl("delete", "pod", "low-w-0", "--force").orThrow();
        cluster.steadily(
                () -> assertThat(scene.counts("urgent", "thief", "low")).containsExactly(2, 0, 0));
        cluster.eventually(
                () -> assertThat(scene.groupOf("urgent").getMetadata().getAnnotations())
                        .doesNotContainKey(Keys.HOLD));
    }

    @Test
    void aDisruptionBudgetProtectsAndIsNamed() {
        cluster.add(node("n").cpu(1));
        scene.submit(
                HIGH,
                vcjob("kept", 1),
                "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {minAvailable: 1, selector: {}}}");
        scene.awaitRunning("kept", 1);
        scene.submit(vcjob("urgent", 1).priority("high"));
        cluster.eventually(
                () -> assertThat(cluster.job("urgent").getStatus().state().message())
                        .endsWith("protected by PodDisruptionBudget " + cluster.namespace() + "/all"));
        cluster.kubectl("delete", "pdb", "all").orThrow();
        scene.awaitRunning("urgent", 1);
    }

    @Test
    void aGangOfWhichOnePodCannotBeMarkedIsSparedWhole() {
        cluster.add(node("n").cpu(2));
        scene.submit(HIGH, vcjob("stubborn", 2));
        scene.awaitRunning("stubborn", 2);
        try (var _ = new Veto(cluster, "pods/status", "stubborn-w-1")) {
            cluster.eventually(() -> assertThat(cluster.kubectl(
                                    "patch",
                                    "pod",
                                    "stubborn-w-1",
                                    "--subresource=status",
                                    "--dry-run=server",
                                    "-p",
                                    "{\"status\":{\"message\":\"x\"}}")
                            .stderr())
                    .contains(Veto.WORDS));
            scene.submit(vcjob("urgent", 2).priority("high"));

            cluster.eventually(() -> assertThat(cluster.podsOf("stubborn"))
                    .flatExtracting(pod -> pod.getStatus().getConditions())
                    .anyMatch(condition -> "EvictionCalledOff".equals(condition.getReason())));
            cluster.steadily(
                    () -> assertThat(scene.counts("stubborn", "urgent")).containsExactly(2, 0));
        }
    }
}

package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Scene.HIGH;
import static io.merapi.e2e.harness.Scene.queue;
import static io.merapi.e2e.harness.Vcjob.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Scene;
import io.merapi.sandbox.Component;
import io.merapi.scheduler.config.SchedulerConfig;
import java.util.List;
import org.junit.jupiter.api.Test;

@EndToEnd
class PriorityTest {
    private static final String LOW_PODS = "{'priorityClassName': 'low'}";

    private final Cluster cluster;
    private final Scene scene;

    PriorityTest(Cluster cluster) {
        this.cluster = cluster;
        this.scene = new Scene(cluster);
    }

    private static String priorityClass(String name, int value) {
        return "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: %d}"
                .formatted(name, value);
    }

    private List<String> uidsOf(String job) {
        return scene.running(job).stream()
                .filter(pod -> !pod.isMarkedForDeletion())
                .map(pod -> pod.getMetadata().getUid())
                .toList();
    }

    private void awaitPhase(String job, String phase) {
        cluster.eventually(
                () -> assertThat(scene.groupOf(job).getStatus().phase()).isEqualTo(phase));
    }

    @Test
    void growthWaitsItsTurnAlsoIfNoSchedulerSawItBegin() {
        cluster.add(node("n").cpu(8));
        scene.submit(HIGH, queue("other", ""), vcjob("grows", 4), vcjob("filler", 4));
        awaitPhase("grows", "Running");
        awaitPhase("filler", "Running");
        scene.submit(vcjob("first", 4).in("other").priority("high"));
        scene.awaitWaiting("first", "NotEnoughResources");
        List<String> before = uidsOf("grows");

        cluster.kill(Component.SCHEDULER);
        cluster.kubectl("patch", "vcjob", "grows", "--type=json", "-p", """
                [{"op": "replace", "path": "/spec/minAvailable", "value": 8},
                 {"op": "replace", "path": "/spec/tasks/0/replicas", "value": 8},
                 {"op": "add", "path": "/spec/tasks/0/minAvailable", "value": 8}]""").orThrow();
        cluster.eventually(() -> assertThat(cluster.podsOf("grows")).hasSize(8));
        cluster.start(Component.SCHEDULER);
        scene.awaitWaiting("grows", "NotEnoughResources");
        assertThat(scene.groupOf("grows").getStatus().phase()).isEqualTo("Running");

        scene.finish("filler");
        cluster.steadily(() -> assertThat(scene.counts("first", "grows")).containsExactly(4, 4));
        scene.finish("first");
        scene.awaitRunning("grows", 8);
        assertThat(uidsOf("grows")).containsAll(before);
    }

    @Test
    void aScopedQuotaBindsTheClassOfTheGang() {
        cluster.add(node("n").cpu(2));
        scene.submit(HIGH, priorityClass("low", 1), priorityClass("middle", 50), """
                apiVersion: v1
                kind: ResourceQuota
                metadata: {name: no-high}
                spec:
                  hard: {pods: 0}
                  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}""", vcjob("filler", 2));
        scene.awaitRunning("filler", 2);
        scene.submit(
                vcjob("claims", 2).priority("high").podsWith(LOW_PODS),
                vcjob("honest", 2).priority("middle"));
        scene.awaitWaiting("honest", "NotEnoughResources");
        cluster.eventually(
                () -> assertThat(cluster.job("claims").getStatus().state().message())
                        .contains("it has the priority of its pods, 1, because ResourceQuota \"no-high\""));
        cluster.awaitEvent(scene.groupOf("claims").getMetadata().getName(), "PriorityClassOverQuota", "no-high");

        scene.finish("filler");
        cluster.steadily(() -> assertThat(scene.counts("claims", "honest")).containsExactly(0, 2));
    }

    @Test
    void runningJobsKeepTheirPriorityWhileTheirClassIsMadeAgain() {
        cluster.schedulerConf(SchedulerConfig.BUILT_IN.replace("allocate,", "allocate, preempt,"));
        cluster.add(node("n").cpu(2));
        scene.submit(
                HIGH,
                priorityClass("low", 1),
                priorityClass("middle", 50),
                vcjob("on-pods", 1).priority("high"),
                vcjob("on-job", 1).priority("high").podsWith(LOW_PODS));
        awaitPhase("on-pods", "Running");
        awaitPhase("on-job", "Running");
        List<List<String>> before = List.of(uidsOf("on-pods"), uidsOf("on-job"));
        Runnable nobodyIsEvicted = () -> cluster.steadily(
                () -> assertThat(List.of(uidsOf("on-pods"), uidsOf("on-job"))).isEqualTo(before));

        cluster.kubectl("delete", "priorityclass", "high").orThrow();
        scene.submit(vcjob("waits", 1).priority("middle"));
        scene.awaitWaiting("waits", "NotEnoughResources");
        nobodyIsEvicted.run();

        cluster.kill(Component.SCHEDULER);
        cluster.start(Component.SCHEDULER);
        scene.submit(priorityClass("high", 10), vcjob("waits-too", 1).priority("middle"));
        scene.awaitWaiting("waits-too", "NotEnoughResources");
        nobodyIsEvicted.run();
    }
}

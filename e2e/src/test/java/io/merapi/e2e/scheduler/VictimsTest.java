package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Scene.HIGH;
import static io.merapi.e2e.harness.Scene.queue;
import static io.merapi.e2e.harness.Vcjob.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Scene;
import io.merapi.sandbox.Component;
import io.merapi.sandbox.Project;
import io.merapi.sandbox.kubelet.Script;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@EndToEnd
class VictimsTest {
    private static final String HOST = "kubernetes.io/hostname";
    private static final String LONGEST = "2562047h";

    private final Cluster cluster;
    private final Scene scene;

    VictimsTest(Cluster cluster) {
        this.cluster = cluster;
        this.scene = new Scene(cluster);
    }

    @BeforeEach
    void preemptAndReclaim() throws IOException {
        cluster.schedulerConf(Files.readString(Project.current().example("homelab/scheduler.conf")));
    }

    private static String priority(String name, int value) {
        return "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: %d}"
                .formatted(name, value);
    }

    @Test
    void aBystanderIsSparedWhereTheBlockersRoomIsEnough() {
        List<String> nodes =
                IntStream.range(0, 5).mapToObj(index -> "n" + index).toList();
        nodes.forEach(name -> cluster.add(node(name).cpu(3)));
        scene.submit(HIGH, priority("middle", 50), priority("low", 10));
        scene.submit(nodes.stream()
                .flatMap(name -> Stream.of(
                        vcjob("blocker-" + name, 1).priority("middle").selecting(HOST, name),
                        vcjob("bystander-" + name, 1).priority("low").selecting(HOST, name)))
                .toArray());
        nodes.forEach(name -> Stream.of("blocker-", "bystander-").forEach(job -> scene.awaitRunning(job + name, 1)));
        List<String> bystanders = bystanders(nodes);

        scene.submit(vcjob("urgent", 1).priority("high").asking("cpu", "2").podsWith("""
                {'affinity': {'podAntiAffinity': {'requiredDuringSchedulingIgnoredDuringExecution': [
                  {'topologyKey': '%s', 'labelSelector': {'matchExpressions': [
                    {'key': 'volcano.sh/job-name', 'operator': 'In', 'values': %s}]}}]}}}""".formatted(
                HOST, nodes.stream().map(name -> "'blocker-" + name + "'").toList())));

        scene.awaitRunning("urgent", 1);
        assertThat(bystanders(nodes)).isEqualTo(bystanders);
        assertThat(nodes)
                .filteredOn(name -> scene.running("blocker-" + name).isEmpty())
                .isEqualTo(scene.nodesOf("urgent"));
    }

    private List<String> bystanders(List<String> nodes) {
        return nodes.stream()
                .flatMap(name -> scene.running("bystander-" + name).stream())
                .map(Pod::getMetadata)
                .filter(pod -> pod.getDeletionTimestamp() == null)
                .map(pod -> pod.getUid())
                .toList();
    }

    @Test
    void aGracePeriodOfCenturiesStopsNothingEvenAfterARestart() {
        cluster.add(node("n").cpu(1));
        cluster.add(node("spare").cpu(1));
        scene.submit(
                HIGH,
                vcjob("low", 1)
                        .selecting(HOST, "n")
                        .podsWith("{'terminationGracePeriodSeconds': 9223372036}")
                        .podsAnnotated(Script.IGNORES_SIGTERM, "true"));
        scene.awaitRunning("low", 1);
        scene.submit(vcjob("urgent", 1).priority("high").selecting(HOST, "n"));
        cluster.awaitEvent("low-w-0", "Evict", "which has a higher priority");
        assertThat(Instant.parse(cluster.pod("low-w-0").getMetadata().getDeletionTimestamp()))
                .isAfter(Instant.parse("2300-01-01T00:00:00Z"));

        runsAJob("before");
        cluster.kill(Component.SCHEDULER);
        cluster.start(Component.SCHEDULER);
        runsAJob("after");

        scene.awaitWaiting("urgent", "WaitingForEvictions");
        cluster.kubectl("delete", "pod", "low-w-0", "--force").orThrow();
        scene.awaitRunning("urgent", 1);
    }

    @Test
    void theLongestTimesOfAJobStopNothing() {
        cluster.add(node("n").cpu(1));
        cluster.add(node("spare").cpu(1));
        scene.submit(Stream.of("first", "second")
                .map(name -> vcjob(name, 1)
                        .selecting(HOST, "n")
                        .annotated(Keys.SLA_WAITING_TIME, LONGEST)
                        .podsAnnotated(Keys.COOLDOWN_TIME, LONGEST)
                        .with("""
                                {'runningEstimate': '%1$s', 'ttlSecondsAfterFinished': 2147483647,
                                 'policies': [{'event': 'PodPending', 'action': 'AbortJob', 'timeout': '%1$s'}]}""".formatted(LONGEST)))
                .toArray());
        cluster.eventually(() -> assertThat(Stream.of("first", "second"))
                .anyMatch(
                        job -> scene.groupOf(job).getMetadata().getAnnotations().containsKey(Keys.ESTIMATED_START)));

        runsAJob("other");

        for (int turn = 0; turn < 2; turn++) {
            cluster.eventually(() -> assertThat(scene.counts("first", "second")).containsExactlyInAnyOrder(0, 1));
            String job = scene.running("first").isEmpty() ? "second" : "first";
            scene.finish(job);
            cluster.eventually(() ->
                    assertThat(cluster.job(job).getStatus().state().phase()).isEqualTo("Completed"));
        }
    }

    private void runsAJob(String name) {
        scene.submit(vcjob(name, 1).selecting(HOST, "spare"));
        scene.awaitRunning(name, 1);
        scene.finish(name);
    }

    @Test
    void aGangWhoseGroupWasDeletedIsStillReclaimedAndWhole() {
        cluster.add(node("n").cpu(2));
        scene.submit(queue("borrower", "weight: 1"), queue("owner", "weight: 1"));
        scene.submit(
                "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {queue: borrower, minMember: 2}}",
                member("g-0"),
                member("g-1"));
        cluster.eventually(() -> assertThat(Stream.of("g-0", "g-1"))
                .allMatch(pod -> cluster.pod(pod).getStatus().getPhase().equals("Running")));
        cluster.kubectl("delete", "podgroups.scheduling.volcano.sh", "g").orThrow();

        scene.submit(vcjob("claimant", 1).in("owner"));

        scene.awaitRunning("claimant", 1);
        Stream.of("g-0", "g-1").forEach(pod -> cluster.awaitEvent(pod, "Evict", "takes back its share"));
    }

    private static String member(String name) {
        return """
                {apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {%s: g}},
                 spec: {schedulerName: volcano, containers: [{name: c, image: busybox, resources: {limits: {cpu: 1}}}]}}""".formatted(name, Keys.GROUP_NAME);
    }
}

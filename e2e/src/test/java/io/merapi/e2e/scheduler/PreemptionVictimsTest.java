package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.HIGH_PRIORITY_CLASS;
import static io.merapi.e2e.harness.Workloads.priorityClass;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.kubelet.PodBehavior;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Which pods are evicted, and that extreme grace periods and durations do not block the scheduler. */
@EndToEnd
class PreemptionVictimsTest {
    private static final String HOST = "kubernetes.io/hostname";
    private static final String MAX_DURATION = "2562047h";

    private final Cluster cluster;
    private final Workloads workloads;

    PreemptionVictimsTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    @BeforeEach
    void preemptAndReclaim() {
        cluster.useHomelabSchedulerConf();
    }

    @Test
    void onlyTheAntiAffinityConflictIsEvictedIfThatFreesEnough() {
        List<String> nodes =
                IntStream.range(0, 5).mapToObj(index -> "n" + index).toList();
        nodes.forEach(name -> cluster.add(node(name).cpu(3)));
        workloads.submit(HIGH_PRIORITY_CLASS, priorityClass("middle", 50), priorityClass("low", 10));
        workloads.submit(nodes.stream()
                .flatMap(name -> Stream.of(
                        vcjob("blocker-" + name, 1).priorityClass("middle").nodeSelector(HOST, name),
                        vcjob("bystander-" + name, 1).priorityClass("low").nodeSelector(HOST, name)))
                .toArray());
        nodes.forEach(name -> Stream.of("blocker-", "bystander-").forEach(job -> workloads.awaitBound(job + name, 1)));
        List<String> bystanders = bystanderUids(nodes);

        workloads.submit(vcjob("urgent", 1)
                .priorityClass("high")
                .limit("cpu", "2")
                .withPodSpec("""
                {'affinity': {'podAntiAffinity': {'requiredDuringSchedulingIgnoredDuringExecution': [
                  {'topologyKey': '%s', 'labelSelector': {'matchExpressions': [
                    {'key': 'volcano.sh/job-name', 'operator': 'In', 'values': %s}]}}]}}}""".formatted(
                        HOST,
                        nodes.stream().map(name -> "'blocker-" + name + "'").toList())));

        workloads.awaitBound("urgent", 1);
        assertThat(bystanderUids(nodes)).isEqualTo(bystanders);
        assertThat(nodes)
                .filteredOn(name -> workloads.boundPods("blocker-" + name).isEmpty())
                .isEqualTo(workloads.nodesOf("urgent"));
    }

    private List<String> bystanderUids(List<String> nodes) {
        return nodes.stream()
                .flatMap(name -> workloads.boundPods("bystander-" + name).stream())
                .map(Pod::getMetadata)
                .filter(pod -> pod.getDeletionTimestamp() == null)
                .map(pod -> pod.getUid())
                .toList();
    }

    @Test
    void aGracePeriodOfCenturiesStopsNothingEvenAfterARestart() {
        cluster.add(node("n").cpu(1));
        cluster.add(node("spare").cpu(1));
        workloads.submit(
                HIGH_PRIORITY_CLASS,
                vcjob("low", 1)
                        .nodeSelector(HOST, "n")
                        .withPodSpec("{'terminationGracePeriodSeconds': 9223372036}")
                        .podAnnotation(PodBehavior.IGNORES_SIGTERM, "true"));
        workloads.awaitBound("low", 1);
        workloads.submit(vcjob("urgent", 1).priorityClass("high").nodeSelector(HOST, "n"));
        cluster.awaitEvent("low-w-0", "Evict", "which has a higher priority");
        assertThat(Instant.parse(cluster.pod("low-w-0").getMetadata().getDeletionTimestamp()))
                .isAfter(Instant.parse("2300-01-01T00:00:00Z"));

        assertAJobStillRuns("before");
        cluster.kill(Component.SCHEDULER);
        cluster.start(Component.SCHEDULER);
        assertAJobStillRuns("after");

        workloads.awaitReason("urgent", "WaitingForEvictions");
        cluster.kubectl("delete", "pod", "low-w-0", "--force").orThrow();
        workloads.awaitBound("urgent", 1);
    }

    @Test
    void theLongestTimesOfAJobStopNothing() {
        cluster.add(node("n").cpu(1));
        cluster.add(node("spare").cpu(1));
        workloads.submit(Stream.of("first", "second")
                .map(name -> vcjob(name, 1)
                        .nodeSelector(HOST, "n")
                        .annotation(Keys.SLA_WAITING_TIME, MAX_DURATION)
                        .podAnnotation(Keys.COOLDOWN_TIME, MAX_DURATION)
                        .withSpec("""
                                {'runningEstimate': '%1$s', 'ttlSecondsAfterFinished': 2147483647,
                                 'policies': [{'event': 'PodPending', 'action': 'AbortJob', 'timeout': '%1$s'}]}""".formatted(MAX_DURATION)))
                .toArray());
        cluster.eventually(() -> assertThat(Stream.of("first", "second"))
                .anyMatch(job ->
                        workloads.groupOf(job).getMetadata().getAnnotations().containsKey(Keys.ESTIMATED_START)));

        assertAJobStillRuns("other");

        for (int turn = 0; turn < 2; turn++) {
            cluster.eventually(
                    () -> assertThat(workloads.boundCounts("first", "second")).containsExactlyInAnyOrder(0, 1));
            String job = workloads.boundPods("first").isEmpty() ? "second" : "first";
            workloads.finish(job);
            workloads.awaitPhase(job, "Completed");
        }
    }

    private void assertAJobStillRuns(String name) {
        workloads.submit(vcjob(name, 1).nodeSelector(HOST, "spare"));
        workloads.awaitBound(name, 1);
        workloads.finish(name);
    }

    @Test
    void aGangWhoseGroupWasDeletedIsStillReclaimedAndWhole() {
        cluster.add(node("n").cpu(2));
        workloads.submit(queue("borrower", "weight: 1"), queue("owner", "weight: 1"));
        workloads.submit(
                "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {queue: borrower, minMember: 2}}",
                podOfGroup("g-0"),
                podOfGroup("g-1"));
        cluster.eventually(() -> assertThat(Stream.of("g-0", "g-1"))
                .allMatch(pod -> cluster.pod(pod).getStatus().getPhase().equals("Running")));
        cluster.kubectl("delete", "podgroups.scheduling.volcano.sh", "g").orThrow();

        workloads.submit(vcjob("preemptor", 1).queue("owner"));

        workloads.awaitBound("preemptor", 1);
        Stream.of("g-0", "g-1").forEach(pod -> cluster.awaitEvent(pod, "Evict", "takes back its share"));
    }

    private static String podOfGroup(String name) {
        return """
                {apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {%s: g}},
                 spec: {schedulerName: volcano, containers: [{name: c, image: busybox, resources: {limits: {cpu: 1}}}]}}""".formatted(name, Keys.GROUP_NAME);
    }
}

package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.HIGH_PRIORITY_CLASS;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.VcjobBuilder;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.kubelet.PodBehavior;
import io.merapi.scheduler.config.SchedulerConfig;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Capacity that is kept idle for a gang is limited in amount and in time. */
@EndToEnd
class CapacityHoldsTest {
    private static final String GPU = "nvidia.com/gpu";

    private final Cluster cluster;
    private final Workloads workloads;

    CapacityHoldsTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    private void configureReservations(String arguments) {
        cluster.setSchedulerConf("configurations: [{name: allocate, arguments: {%s}}]\n%s"
                .formatted(arguments, SchedulerConfig.BUILT_IN));
    }

    private static VcjobBuilder gpuJob(String name, String queue, int pods) {
        return vcjob(name, pods).queue(queue).limit(GPU, "1");
    }

    /**
     * Starts the long job and a gang that needs every GPU. Checks that the gang's reservation is suspended, and that a
     * small job runs meanwhile.
     */
    private void suspendAReservationBehind(VcjobBuilder longJob) {
        cluster.addNodes(4, node -> node.cpu(16).resource(GPU, 8));
        workloads.submit(queue("a", ""), queue("b", ""), longJob);
        workloads.awaitBound("long", 1);
        workloads.submit(gpuJob("gang", "a", 32));
        workloads.awaitMessage("gang", "nodes are reserved for it");

        workloads.submit(gpuJob("small", "b", 1));

        workloads.awaitBound("small", 1);
        workloads.awaitMessage("gang", "its reservation is suspended");
    }

    @Test
    void smallJobsRunWhileAnEstimatePutsTheGangsStartFarOffAndThenMakeWay() {
        configureReservations("reservation.after: 2s");
        suspendAReservationBehind(gpuJob("long", "a", 1).withSpec("{'runningEstimate': '720h'}"));
        cluster.kill(Component.SCHEDULER);
        cluster.start(Component.SCHEDULER);
        workloads.submit(gpuJob("next", "b", 1));
        workloads.awaitBound("next", 1);

        workloads.finish("long");
        workloads.awaitMessage("gang", "nodes are reserved for it");
        workloads.submit(gpuJob("late", "b", 1));
        workloads.awaitMessage("late", "reserved for a gang that has waited long");
        Stream.of("small", "next").forEach(workloads::finish);

        workloads.awaitBound("gang", 32);
        assertThat(workloads.boundPods("late")).isEmpty();
    }

    @Test
    void withoutAnEstimateSmallJobsRunOnceTheReservationMakesNoProgress() {
        configureReservations("reservation.after: 2s, reservation.holdFor: 3s");
        suspendAReservationBehind(gpuJob("long", "a", 1));

        Stream.of("long", "small").forEach(workloads::finish);

        workloads.awaitBound("gang", 32);
    }

    @Test
    void reservationsUnderOneCapabilityDoNotLivelock() {
        configureReservations("reservation.after: 1s");
        cluster.add(node("n").cpu(32).resource(GPU, 8));
        workloads.submit(queue("parent", "capability: {" + GPU + ": 6}"), queue("c", ""));
        cluster.eventually(() -> workloads.submit(queue("a", "parent: parent"), queue("b", "parent: parent")));
        List<String> jobs = List.of("j0", "j1", "j2", "j3", "j4", "j5");
        workloads.submit(
                gpuJob("j0", "b", 3),
                gpuJob("j1", "a", 3),
                gpuJob("j2", "a", 3),
                gpuJob("j3", "b", 3),
                gpuJob("j4", "c", 2).limit(GPU, "2"),
                gpuJob("j5", "c", 2).limit(GPU, "2"));
        cluster.eventually(() -> assertThat(jobs)
                .filteredOn(job ->
                        workloads.groupOf(job).getMetadata().getAnnotations().containsKey(Keys.HOLD))
                .hasSizeGreaterThan(1));

        for (String job : jobs) {
            cluster.eventually(() -> {
                jobs.stream()
                        .filter(each ->
                                "Running".equals(cluster.jobStatus(each).state().phase()))
                        .forEach(workloads::finish);
                assertThat(cluster.jobStatus(job).state().phase()).isEqualTo("Completed");
            });
        }
    }

    private static String group(String name, String queue, String minResources) {
        return "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s}, spec: {queue: %s, minMember: 1, minResources: {%s}}}"
                .formatted(name, queue, minResources);
    }

    private static String pod(String name, String group, String cpu, String selector) {
        return """
                {apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: {%s: %s}}, spec: {schedulerName: volcano, restartPolicy: Never,
                 nodeSelector: {%s}, containers: [{name: c, image: i, resources: {requests: {cpu: '%s'}}}]}}""".formatted(name, Keys.GROUP_NAME, group, selector, cpu);
    }

    private boolean isBound(String pod) {
        return cluster.pod(pod).getSpec().getNodeName() != null;
    }

    @Test
    void aHoldBeyondItsQueuesShareYields() {
        cluster.add(node("n").cpu(8).resource(GPU, 8));
        workloads.submit(queue("a", ""), queue("b", ""), group("hog", "a", GPU + ": 8"), pod("hog", "hog", "10m", ""));
        cluster.eventually(() -> assertThat(isBound("hog")).isTrue());

        workloads.submit(gpuJob("other", "b", 1));

        workloads.awaitReason("other", "HeldForOthers");
        cluster.eventually(() -> assertThat(workloads.boundPods("other")).hasSize(1));
    }

    @Test
    void ofThreeApplicationsThatSelectASmallPoolOneRunsWhole() {
        cluster.add(node("small").cpu(3).label("pool", "spark"));
        cluster.add(node("large").cpu(32));
        List<String> names = List.of("one", "two", "three");
        names.forEach(name -> workloads.submit(group(name, "default", "cpu: 3"), pod(name, name, "1", "pool: spark")));
        cluster.eventually(() -> assertThat(isBound("one")).isTrue());
        cluster.kill(Component.SCHEDULER);
        cluster.start(Component.SCHEDULER);
        cluster.eventuallyAndConsistently(
                () -> assertThat(names).filteredOn(this::isBound).containsExactly("one"));

        workloads.submit(pod("exec-1", "one", "1", "pool: spark"), pod("exec-2", "one", "1", "pool: spark"));

        cluster.eventually(() -> assertThat(List.of("exec-1", "exec-2")).allMatch(this::isBound));
    }

    @Test
    void aPreemptorStartsOnNodesThatJoinWhileItsVictimsTerminate() {
        cluster.setSchedulerConf(SchedulerConfig.BUILT_IN.replace("allocate,", "allocate, preempt, reclaim,"));
        cluster.add(node("full").cpu(2));
        workloads.submit(
                HIGH_PRIORITY_CLASS,
                vcjob("low", 2)
                        .withPodSpec("{'terminationGracePeriodSeconds': 3600}")
                        .podAnnotation(PodBehavior.IGNORES_SIGTERM, "true"));
        workloads.awaitBound("low", 2);
        workloads.submit(vcjob("urgent", 2).priorityClass("high"));
        cluster.awaitEvent("low-w-0", "Evict", "which has a higher priority");
        workloads.awaitReason("urgent", "WaitingForEvictions");

        cluster.add(node("x").cpu(1));
        cluster.add(node("y").cpu(1));

        cluster.eventually(() -> assertThat(workloads.nodesOf("urgent")).containsExactlyInAnyOrder("x", "y"));
        assertThat(workloads.nodesOf("low")).containsExactly("full", "full");
        cluster.kubectl("delete", "pod", "low-w-0", "low-w-1", "--force").orThrow();
    }
}

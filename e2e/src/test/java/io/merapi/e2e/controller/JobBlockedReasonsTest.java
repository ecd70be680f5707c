package io.merapi.e2e.controller;

import static io.merapi.e2e.controller.ManualScheduler.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import org.junit.jupiter.api.Test;

/** A Job that cannot make progress shows the cause in its status and Events, and recovers when the cause is gone. */
@EndToEnd(without = Component.SCHEDULER)
class JobBlockedReasonsTest {
    private final Cluster cluster;
    private final Workloads workloads;
    private final ManualScheduler scheduler;

    JobBlockedReasonsTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.scheduler = new ManualScheduler(cluster);
    }

    @Test
    void kubectlShowsTheSchedulersReason() {
        cluster.create(job("big", 2));

        cluster.eventually(() -> cluster.patch(PodGroup.class, workloads.groupNameOf("big"), """
                {"status": {"conditions": [{"type": "Unschedulable", "status": "True",
                  "reason": "OverCapability", "message": "queue default allows 1 cpu"}]}}"""));

        cluster.eventually(() -> assertThat(cluster.kubectl("get", "vcjob").stdout())
                .contains("Pending", "OverCapability", "queue default allows 1 cpu"));
        cluster.awaitEvent("big", "PodGroupPending", "allows 1 cpu");
    }

    @Test
    void aRefusedPodShowsOnTheJobUntilTheCauseHasGone() {
        cluster.create(job("needy", 3).replace("restartPolicy: Never", "serviceAccountName: runner"));
        scheduler.enqueue("needy");

        workloads.awaitState("needy", "Pending", "PodRefused");
        cluster.awaitEvent("needy", "FailedCreate", "\"runner\" not found");

        cluster.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner}}");

        workloads.awaitState("needy", "Pending", "Starting");
        scheduler.awaitPods("needy", 3);
    }

    @Test
    void aRefusedGroupShowsOnTheJob() {
        cluster.apply("""
                apiVersion: v1
                kind: ResourceQuota
                metadata: {name: no-groups}
                spec: {hard: {count/podgroups.scheduling.volcano.sh: "0"}}""");
        cluster.kubectl("patch", "quota", "no-groups", "--subresource=status", "--type=merge", "-p", """
                {"status": {"hard": {"count/podgroups.scheduling.volcano.sh": "0"},
                            "used": {"count/podgroups.scheduling.volcano.sh": "0"}}}""")
                .orThrow();
        cluster.eventually(() -> assertThat(cluster.dryRun("""
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: probe}, spec: {}}""").stderr()).contains("no-groups"));

        cluster.create(job("groupless", 1));

        workloads.awaitState("groupless", "Pending", "PodGroupRefused");
        cluster.awaitEvent("groupless", "PodGroupError", "no-groups");

        cluster.kubectl("delete", "quota", "no-groups").orThrow();

        workloads.awaitState("groupless", "Pending", "Submitted");
    }

    @Test
    void anUnrelatedPodWithAConflictingNameIsLeftAlone() {
        cluster.create("""
                apiVersion: v1
                kind: Pod
                metadata: {name: clash-w-0}
                spec: {containers: [{name: main, image: busybox}]}""");
        cluster.create(job("clash", 2));
        scheduler.enqueue("clash");

        workloads.awaitState("clash", "Pending", "PodNameTaken");
        assertThat(cluster.pod("clash-w-0").getMetadata().getOwnerReferences()).isEmpty();

        cluster.client().pods().withName("clash-w-0").delete();

        scheduler.awaitPods("clash", 2);
    }

    @Test
    void aJobWaitsForAQueueThatWasDeleted() {
        String queue = "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: brief}, spec: {}}";
        cluster.apply(queue);
        cluster.queues().awaitState("brief", "Open");
        cluster.stop(Component.CONTROLLER);
        cluster.create(job("orphan", 1, "queue: brief"));
        cluster.eventually(() -> cluster.kubectl("delete", "queue", "brief").orThrow());
        cluster.start(Component.CONTROLLER);

        workloads.awaitState("orphan", "Pending", "QueueNotFound");

        cluster.apply(queue);

        cluster.eventually(
                () -> assertThat(workloads.groupOf("orphan").getSpec().queue()).isEqualTo("brief"));
    }

    @Test
    void anImageThatCannotBePulledShowsOnTheJob() {
        cluster.create(job("typo", 1));
        scheduler.enqueue("typo");
        scheduler.awaitPods("typo", 1);

        cluster.kubectl("patch", "pod", "typo-w-0", "--subresource=status", "-p", """
                {"status": {"containerStatuses": [{"name": "main", "image": "busybox", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]}}""")
                .orThrow();

        workloads.awaitState("typo", "Pending", "ImagePullFailed");
        cluster.awaitEvent("typo", "ImagePullFailed", "cannot pull the image \"busybox\"");
        scheduler.bind("typo-w-0");
        workloads.awaitState("typo", "Running", "GangStarted");
    }
}

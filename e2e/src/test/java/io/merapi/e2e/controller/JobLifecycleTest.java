package io.merapi.e2e.controller;

import static io.merapi.e2e.controller.ManualScheduler.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import org.junit.jupiter.api.Test;

/** A Job's phases, pods and PodGroup, with the test acting as the scheduler. */
@EndToEnd(without = Component.SCHEDULER)
class JobLifecycleTest {
    private final Cluster cluster;
    private final Workloads workloads;
    private final ManualScheduler scheduler;

    JobLifecycleTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.scheduler = new ManualScheduler(cluster);
    }

    @Test
    void aJobGetsAGroupAndNoPodsUntilItIsEnqueued() {
        cluster.apply(job("train", 3));

        workloads.awaitState("train", "Pending", "Submitted");
        PodGroup group = workloads.groupOf("train");
        assertThat(group.getSpec().minMember()).isEqualTo(3);
        assertThat(group.getSpec().minResources()).containsEntry("cpu", new Quantity("3"));
        assertThat(group.getMetadata().getAnnotations()).containsKey(Keys.TASK_SHAPES);
        assertThat(cluster.pods()).isEmpty();

        scheduler.enqueue("train");

        workloads.awaitState("train", "Pending", "Starting");
        assertThat(scheduler.podNames()).containsExactly("train-w-0", "train-w-1", "train-w-2");
        assertThat(cluster.pod("train-w-2").getMetadata().getAnnotations())
                .containsEntry(Keys.GROUP_NAME, group.getMetadata().getName());
    }

    @Test
    void aCompletedJobKeepsItsCountersAndLosesItsGroup() {
        double before = completedJobs();
        scheduler.run("train", 2);

        cluster.endPod("train-w-0", 0);
        cluster.endPod("train-w-1", 0);

        workloads.awaitState("train", "Completed", "PodsSucceeded");
        cluster.awaitEvent("train", "Completed", "2 of 2 pods succeeded");
        cluster.eventually(() -> assertThat(cluster.list(PodGroup.class)).isEmpty());
        assertThat(completedJobs()).isEqualTo(before + 1);
        cluster.client().pods().delete();
        cluster.eventuallyAndConsistently(() -> {
            assertThat(cluster.pods()).isEmpty();
            assertThat(cluster.jobStatus("train").succeeded()).isEqualTo(2);
        });
    }

    private double completedJobs() {
        String name = "volcano_job_completed_phase_count";
        cluster.eventually(() -> cluster.service(Component.CONTROLLER).metric(name, "queue_name=\"default\""));
        return cluster.service(Component.CONTROLLER).metric(name, "queue_name=\"default\"");
    }

    @Test
    void kubectlShowsWhyAJobFailed() {
        scheduler.run("train", 2);

        cluster.endPod("train-w-0", 0);
        cluster.endPod("train-w-1", 3);

        workloads.awaitState("train", "Failed", "TaskMinimumNotMet");
        assertThat(cluster.kubectl("get", "vcjob").stdout()).contains("pod train-w-1 failed with exit code 3");
    }

    @Test
    void podsStillRunningAtTheEndAreDeletedAndNotCountedAsFailed() {
        scheduler.run("search", 3, "minSuccess: 1");

        cluster.endPod("search-w-1", 0);

        workloads.awaitState("search", "Completed", "MinSuccessReached");
        cluster.eventuallyAndConsistently(() -> {
            assertThat(scheduler.podNames()).containsExactly("search-w-1");
            assertThat(cluster.jobStatus("search"))
                    .extracting(JobStatus::succeeded, JobStatus::failed, JobStatus::running, JobStatus::terminating)
                    .containsExactly(1, 0, 0, 0);
        });
    }

    @Test
    void aDeletedPodComesBack() {
        scheduler.run("train", 2);
        String lost = cluster.pod("train-w-1").getMetadata().getUid();

        cluster.client().pods().withName("train-w-1").delete();

        cluster.eventually(() ->
                assertThat(cluster.pod("train-w-1").getMetadata().getUid()).isNotEqualTo(lost));
        workloads.awaitState("train", "Pending", "Starting");
        assertThat(cluster.jobStatus("train").failed()).isZero();
    }

    @Test
    void scalingFollowsTheSpec() {
        scheduler.run("train", 3);

        scale("train", 1);
        cluster.eventually(() -> assertThat(scheduler.podNames()).containsExactly("train-w-0"));
        cluster.eventually(() ->
                assertThat(workloads.groupOf("train").getSpec().minMember()).isEqualTo(1));

        scale("train", 4);
        scheduler.awaitPods("train", 4);
        assertThat(workloads.groupOf("train").getSpec().minResources()).containsEntry("cpu", new Quantity("4"));
    }

    private void scale(String job, int replicas) {
        String patch = """
                [{"op": "add", "path": "/spec/minAvailable", "value": N},
                 {"op": "add", "path": "/spec/tasks/0/minAvailable", "value": N},
                 {"op": "add", "path": "/spec/tasks/0/replicas", "value": N}]""";
        cluster.kubectl("patch", "vcjob", job, "--type=json", "-p", patch.replace("N", Integer.toString(replicas)))
                .orThrow();
    }

    @Test
    void aJobRecreatedUnderItsNameGetsPodsOfItsOwn() {
        scheduler.run("again", 2, "policies: [{event: PodEvicted, action: TerminateJob}]");

        for (int round = 0; round < 20; round++) {
            cluster.client().resources(Job.class).withName("again").delete();
            cluster.create(job("again", 2, "policies: [{event: PodEvicted, action: TerminateJob}]"));
            scheduler.enqueue("again");
        }

        String uid = cluster.job("again").getMetadata().getUid();
        cluster.eventually(() -> assertThat(cluster.pods())
                .extracting(
                        pod -> pod.getMetadata().getOwnerReferences().getFirst().getUid())
                .containsExactly(uid, uid));
        workloads.awaitState("again", "Pending", "Starting");
    }

    @Test
    void aJobDeletedWhileItsPodsAreBeingCreatedLeavesNothing() {
        cluster.create(job("big", 300));
        scheduler.enqueue("big");
        cluster.eventually(() -> cluster.pod("big-w-1"));

        cluster.client().resources(Job.class).withName("big").delete();

        cluster.eventuallyAndConsistently(() -> assertThat(cluster.pods()).isEmpty());
    }

    @Test
    void nothingIsWrittenOnceAJobHasSettled() {
        scheduler.run("quiet", 2);
        String job = cluster.job("quiet").getMetadata().getResourceVersion();
        String group = workloads.groupOf("quiet").getMetadata().getResourceVersion();

        cluster.kill(Component.CONTROLLER);
        cluster.start(Component.CONTROLLER);

        cluster.eventuallyAndConsistently(() -> {
            assertThat(cluster.job("quiet").getMetadata().getResourceVersion()).isEqualTo(job);
            assertThat(workloads.groupOf("quiet").getMetadata().getResourceVersion())
                    .isEqualTo(group);
        });
    }

    @Test
    void aFinishedPodThatIsDeletedDoesNotRunAgainAfterACrash() {
        scheduler.run("mixed", 2);
        cluster.endPod("mixed-w-0", 0);
        cluster.eventually(
                () -> assertThat(cluster.jobStatus("mixed").succeeded()).isEqualTo(1));

        cluster.kill(Component.CONTROLLER);
        cluster.client().pods().withName("mixed-w-0").delete();
        cluster.endPod("mixed-w-1", 0);
        cluster.eventually(() ->
                assertThat(cluster.pod("mixed-w-1").getStatus().getPhase()).isEqualTo("Succeeded"));
        cluster.start(Component.CONTROLLER);

        workloads.awaitState("mixed", "Completed", "PodsSucceeded");
        assertThat(cluster.jobStatus("mixed").succeeded()).isEqualTo(2);
        assertThat(scheduler.podNames()).containsExactly("mixed-w-1");
    }

    @Test
    void creationResumesAfterACrash() {
        cluster.create(job("big", 200));
        scheduler.enqueue("big");
        cluster.eventually(() -> cluster.pod("big-w-1"));

        cluster.kill(Component.CONTROLLER);
        cluster.start(Component.CONTROLLER);

        cluster.eventually(() -> assertThat(cluster.jobStatus("big").pending()).isEqualTo(200));
        assertThat(cluster.pods()).hasSize(200);
        assertThat(cluster.list(PodGroup.class)).hasSize(1);
    }
}

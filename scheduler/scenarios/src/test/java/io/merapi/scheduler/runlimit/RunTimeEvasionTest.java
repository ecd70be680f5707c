package io.merapi.scheduler.runlimit;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.runlimit.RunTimeLimitTest.assertEndedIn;
import static io.merapi.scheduler.runlimit.RunTimeLimitTest.group;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.plan.Effect;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a tenant might do to run past a limit of 100 s, and the services that are allowed to. */
class RunTimeEvasionTest {
    private static final String NO_LIMIT =
            "{\"ran\":\"0s\",\"at\":\"2030-01-01T00:00:00Z\",\"running\":true,\"queue\":\"open\",\"services\":true}";

    private final SchedulerFixture cluster = new SchedulerFixture()
            .addNodes(4, 1)
            .add(queue("open"))
            .queuePolicy("default", "{'runTime': {'max': '100s'}}")
            .advanceSeconds(1);

    @Test
    void replacingThePodsOneByOneOrAllAtOnce() {
        cluster.add(group("j", 2)).advanceSeconds(20);
        cluster.delete(cluster.pod("j-w-0")).advanceSeconds(20);
        cluster.delete(cluster.pod("j-w-1"))
                .advanceSeconds(20)
                .restartScheduler()
                .runUntilIdle();
        cluster.podsOf("j").forEach(cluster::delete);

        assertEndedIn(cluster.runUntilIdle(), 40, "j");
    }

    @Test
    void restartingJustBeforeTheLimitToBeWarnedAgain() {
        cluster.add(group("j", 1)).advanceSeconds(97);
        cluster.podsOf("j").forEach(cluster::delete);

        assertEndedIn(cluster.runUntilIdle(), 3, "j");
    }

    @Test
    void scalingToNothingAndBack() {
        JobWrapper job = group("j", 2);
        cluster.add(job).advanceSeconds(60);
        job.tasks.getFirst().replicas = 0;
        cluster.podsOf("j").forEach(cluster::delete);
        cluster.advanceSeconds(500).restartScheduler();
        job.tasks.getFirst().replicas = 3;

        assertEndedIn(cluster.add(job).runUntilIdle(), 40, "j");
    }

    @Test
    void resumingAVcjobBeforeItsPodsAreGoneAndThenScalingItToNothing() {
        JobWrapper job = job("j", pods(1));
        cluster.add(job).advanceSeconds(60);
        cluster.terminate(cluster.pod("j-w-0"))
                .runUntilIdle()
                .deletePodGroup("j")
                .runUntilIdle();
        cluster.add(job).runUntilIdle();
        job.tasks.getFirst().replicas = 0;
        cluster.add(job).removeTerminatingPods().advanceSeconds(10);
        job.tasks.getFirst().replicas = 1;

        assertThat(cluster.add(job).advanceSeconds(40).job("j").reason()).isEqualTo("DeadlineExceeded");
    }

    @Test
    void editingTheRecordOrTheStatus() {
        JobWrapper job = group("j", 2);
        cluster.add(job).advanceSeconds(30);
        cluster.add(job.annotated(Keys.RUN_TIME, NO_LIMIT)).advanceSeconds(10);
        cluster.eraseStatus("j").advanceSeconds(10).restartScheduler();

        assertEndedIn(cluster, 50, "j");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void deletingThePodGroup(boolean createsItAgain) {
        cluster.add(group("j", 2)).advanceSeconds(30).deletePodGroup("j").advanceSeconds(10);
        if (createsItAgain) {
            cluster.add(job("j", pods(2)).owner(PodOwner.CREATES_NO_PODS));
        }

        assertEndedIn(cluster.advanceSeconds(10).restartScheduler(), 50, "j");
    }

    @Test
    void aJobThatIsSubmittedAgainUnderItsNameStartsAfresh() {
        cluster.keepEvictedPodsTerminating().add(group("j", 1)).advanceSeconds(101);
        JobWrapper again = job("j", pods(1)).owner(PodOwner.CREATES_NO_PODS);
        cluster.deletePodGroup("j").runUntilIdle().add(again);
        PodWrapper pod = cluster.createPod(again, again.tasks.getFirst(), 1);

        cluster.advanceSeconds(99);

        assertThat(pod.occupiesNode() && !pod.isTerminating()).isTrue();
    }

    @Test
    void movingARunningGroupToAQueueWithoutALimit() {
        JobWrapper job = group("j", 2);
        cluster.add(job).advanceSeconds(30).add(job.inQueue("open")).runUntilIdle();
        cluster.delete(cluster.pod("j-w-0")).advanceSeconds(10).restartScheduler();

        cluster.advanceSeconds(59);
        assertThat(cluster.evictedPods()).isEmpty();
        assertThat(cluster.advanceSeconds(1).evictedPods()).hasSize(2);
    }

    @Test
    void startingInAQueueWithoutALimitAndGrowingInThisOne() {
        JobWrapper job = group("j", 1).inQueue("open");
        cluster.add(job).advanceSeconds(30);
        job.tasks.getFirst().replicas = 3;

        assertEndedIn(cluster.add(job.inQueue("default")).runUntilIdle(), 100, "j");
    }

    @Test
    void startingTheGroupWithAPodThatNamesItsNode() {
        JobWrapper job = job("j", pods(1)).owner(PodOwner.CREATES_NO_PODS);
        PodWrapper pinned = cluster.add(job).runUntilIdle().createPod(job, job.tasks.getFirst(), 0);
        pinned.node = "n0";
        cluster.update(pinned).advanceSeconds(10).createPod(job, job.tasks.getFirst(), 1);

        assertEndedIn(cluster, 90, "j");
    }

    @Test
    void askingForAYearOfGraceAndIgnoringTheSignal() {
        cluster.keepEvictedPodsTerminating().add(group("j", 1).gracePeriod(31_536_000));

        assertThat(cluster.effectsOf(() -> cluster.advanceSeconds(399)))
                .noneMatch(Effect.EndGracePeriod.class::isInstance);
        cluster.advanceSeconds(1);

        assertThat(gracePeriod()).isEqualTo(1);
        assertThat(cluster.effectsOf(() -> cluster.advanceSeconds(1000)))
                .noneMatch(Effect.EndGracePeriod.class::isInstance);
    }

    @Test
    void deletingTheJobEarlyWithAYearOfGrace() {
        cluster.add(group("j", 1).gracePeriod(31_536_000)).advanceSeconds(10);
        cluster.terminate(cluster.pod("j-w-0")).deletePodGroup("j").advanceSeconds(10);

        cluster.restartScheduler().advanceSeconds(379);
        assertThat(gracePeriod()).isNotEqualTo(1);
        cluster.advanceSeconds(1);
        assertThat(gracePeriod()).isEqualTo(1);
    }

    private long gracePeriod() {
        return cluster.objects(Pod.class)
                .getFirst()
                .metadata()
                .path("deletionGracePeriodSeconds")
                .asLong();
    }

    @Test
    void aFailedEvictionIsTriedAgain() {
        cluster.refuseEvictions(_ -> true).add(group("j", 2)).advanceSeconds(110);
        assertThat(cluster.runningPods("j")).hasSize(2);

        assertThat(cluster.refuseEvictions(_ -> false).advanceSeconds(70).runningPods("j"))
                .isEmpty();
    }

    @Test
    void neitherPreemptableFalseNorRestartPolicyAlwaysProtects() {
        cluster.add(job("j", pods(2).spec(spec -> spec.withRestartPolicy("Always")))
                .owner(PodOwner.CREATES_PODS_AT_ONCE)
                .annotated(Keys.PREEMPTABLE, "false"));

        assertEndedIn(cluster.runUntilIdle(), 100, "j");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ReplicaSet", "StatefulSet", "DaemonSet"})
    void aServiceIsSpared(String kind) {
        cluster.add(job("web", pods(2)).service(kind)).advanceSeconds(500).restartScheduler();

        assertThat(cluster.advanceSeconds(500).evictions()).isEmpty();
        assertThat(cluster.job("web").annotations).doesNotContainKey(Keys.RUN_TIME);
    }

    @Test
    void includeServicesLimitsOnlyTheServicesThatStartUnderIt() {
        cluster.add(job("old", pods(2)).service("ReplicaSet"))
                .advanceSeconds(10)
                .queuePolicy("default", "{'runTime': {'max': '100s', 'includeServices': true}}")
                .add(job("new", pods(2)).service("StatefulSet"))
                .delete(cluster.pod("old-w-0"))
                .advanceSeconds(50)
                .restartScheduler();

        assertEndedIn(cluster, 50, "new");
        assertThat(cluster.advanceSeconds(500).runningPods("old")).hasSize(2);
        assertThat(cluster.pod("new-w-0").reason()).isEqualTo("DeadlineExceeded");

        cluster.queuePolicy("default", "{'runTime': {'max': '100s'}}").advanceSeconds(500);
        assertThat(cluster.runningPods("new")).hasSize(2);
    }

    @Test
    void givingABoundPodTheOwnerOfAService() {
        JobWrapper job =
                job("j", pods(1).spec(spec -> spec.withRestartPolicy("Always"))).owner(PodOwner.CREATES_PODS_AT_ONCE);
        cluster.add(job).advanceSeconds(10);
        cluster.pod("j-w-0").controllerKind = "ReplicaSet";

        assertEndedIn(cluster.update(cluster.pod("j-w-0")).restartScheduler(), 90, "j");
    }

    @Test
    void aPodThatItsOwnerReleasesIsEndedAndTheServiceGoesOn() {
        JobWrapper web = job("web", pods(2).minAvailable(1)).service("ReplicaSet");
        cluster.add(web).advanceSeconds(500);
        cluster.pod("web-w-0").controllerKind = null;

        cluster.update(cluster.pod("web-w-0")).advanceSeconds(99);
        assertThat(cluster.evictedPods()).isEmpty();
        cluster.advanceSeconds(500);

        assertThat(cluster.evictedPods()).containsExactly("web-w-0");
        assertThat(cluster.runningPods("web")).hasSize(2);
        assertThat(web.annotations).doesNotContainKey(Keys.RUN_TIME);
    }

    @Test
    void aServicesPodWithAMadeUpRecordDoesNotLiftTheLimitOfItsGroup() {
        JobWrapper job = job("j", pods(1).annotated(Keys.RUN_TIME, NO_LIMIT)).service("ReplicaSet");
        PodWrapper ordinary = cluster.add(job).runUntilIdle().createPod(job, job.tasks.getFirst(), 1);
        ordinary.controllerKind = null;

        cluster.update(ordinary).advanceSeconds(50).restartScheduler().advanceSeconds(50);

        assertThat(cluster.evictedPods()).containsExactly(ordinary.name);
    }
}

package io.merapi.scheduler.enqueue;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.QueueWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** PodGroups whose pods another operator creates, such as Spark's, Flink's or Kubeflow's. */
class ThirdPartyPodGroupTest {
    private final SchedulerFixture cluster = new SchedulerFixture().addNodes(2, 4);
    private final TaskWrapper executor = task("executor", 0);

    /** A running driver of 1 CPU, whose group asks for this much in all. */
    private JobWrapper spark(String name, long cpu) {
        JobWrapper job = job(name, task("driver", 1).label("spark-role", "driver"))
                .podGroupSpec("{'minTaskMember': {}}")
                .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE)
                .minResources(Map.of("cpu", cpu));
        assertThat(cluster.add(job).runUntilIdle().runningPods(name)).hasSize(1);
        return job;
    }

    private void executors(JobWrapper spark, int from, int to) {
        IntStream.range(from, to).forEach(index -> cluster.createPod(spark, executor, index));
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void theExecutorsCapacityIsHeldUntilTheyCome(JobWrapper.PodOwner podOwner) {
        JobWrapper spark = spark("spark", 6);
        cluster.add(job("large", pods(3)).owner(podOwner), job("small", pods(2)).owner(podOwner))
                .assertSteadyState();
        assertThat(cluster.runningPods("small")).hasSize(2);
        assertThat(cluster.runningPods("large")).isEmpty();
        assertThat(cluster.job("large").reason()).isEqualTo("HeldForOthers");
        assertThat(cluster.job("large").message()).contains("free cpu", "minResources");
        executors(spark, 0, 5);
        assertThat(cluster.assertSteadyState().runningPods("spark")).hasSize(6);
        assertThat(cluster.job("large").reason()).isEqualTo("NotEnoughResources");
    }

    @Test
    void executorsBeyondTheGroupsOwnCapacityLeaveAnothersAlone() {
        JobWrapper first = spark("first", 3);
        JobWrapper second = spark("second", 4);
        executors(first, 0, 6);
        assertThat(cluster.assertSteadyState().runningPods("first")).hasSize(4);
        executors(second, 0, 3);
        assertThat(cluster.assertSteadyState().runningPods("second")).hasSize(4);
    }

    @Test
    void capacityThatAnExecutorGivesBackIsHeldAgain() {
        JobWrapper spark = spark("spark", 8);
        executors(spark, 0, 7);
        cluster.runUntilIdle().add(job("other", pods(1))).runUntilIdle();
        cluster.delete(cluster.pod("spark-executor-6")).assertSteadyState();
        assertThat(cluster.runningPods("other")).isEmpty();
        executors(spark, 7, 8);
        assertThat(cluster.runUntilIdle().runningPods("spark")).hasSize(8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Succeeded", "Failed"})
    void theHoldEndsWithTheDriverThoughAnExecutorLingers(String end) {
        executors(spark("spark", 8), 0, 1);
        assertThat(cluster.add(job("other", pods(7))).runUntilIdle().runningPods("other"))
                .isEmpty();
        assertThat(cluster.setPhase(cluster.pod("spark-driver-0"), end)
                        .runUntilIdle()
                        .runningPods("other"))
                .hasSize(7);
    }

    @Test
    void aHigherPriorityNeedNotLeaveTheCapacityFree() {
        spark("spark", 8);
        cluster.add(job("equal", pods(2)))
                .runUntilIdle()
                .add(job("urgent", pods(2)).priority("high"))
                .assertSteadyState();
        assertThat(cluster.runningPods("urgent")).hasSize(2);
        assertThat(cluster.runningPods("equal")).isEmpty();
    }

    @Test
    void nobodyIsEvictedForCapacityThatIsOnlyHeld() {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION).add(QueueWrapper.queue("other"));
        spark("spark", 8);
        cluster.add(job("j", pods(2)).inQueue("other")).advanceSeconds(40);
        assertThat(cluster.job("j").reason()).isEqualTo("HeldForOthers");
        assertThat(cluster.advanceSeconds(20).runningPods("j")).hasSize(2);
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void capacityThatStaysUnusedIsLentToGangsAndToSurplusPods() {
        spark("spark", 7);
        cluster.add(
                        job("elastic", pods(3))
                                .minAvailable(1)
                                .podGroupSpec("{'minTaskMember': {}}")
                                .minResources(Map.of("cpu", 1L))
                                .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE),
                        job("j", pods(2)))
                .advanceSeconds(590);
        assertThat(List.of(
                        cluster.runningPods("elastic").size(),
                        cluster.runningPods("j").size()))
                .containsExactly(1, 0);
        cluster.advanceSeconds(20);
        assertThat(List.of(
                        cluster.runningPods("elastic").size(),
                        cluster.runningPods("j").size()))
                .containsExactly(3, 2);
    }

    @Test
    void theCapacityIsHeldAgainstAnOldBacklogToo() {
        cluster.add(job("first", pods(8))).runUntilIdle();
        JobWrapper spark = job("spark", task("driver", 1).label("spark-role", "driver"))
                .podGroupSpec("{'minTaskMember': {}}")
                .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE)
                .minResources(Map.of("cpu", 8L));
        cluster.add(spark)
                .advanceSeconds(1)
                .add(job("old", pods(2)))
                .advanceSeconds(900)
                .deleteJob("first")
                .advanceSeconds(20);
        executors(spark, 0, 7);
        assertThat(cluster.runUntilIdle().runningPods("spark")).hasSize(8);
    }

    @Test
    void aGroupThatAskedForTooLittleMemoryStillGetsItsCpu() {
        JobWrapper spark = job(
                        "spark", task("driver", 1).label("spark-role", "driver").with("memory", 1))
                .podGroupSpec("{'minTaskMember': {}}")
                .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE)
                .minResources(Map.of("cpu", 8L, "memory", 2L));
        cluster.add(spark).runUntilIdle();
        IntStream.range(0, 7)
                .forEach(index -> cluster.createPod(spark, task("executor", 0).with("memory", 1), index));
        assertThat(cluster.assertSteadyState().runningPods("spark")).hasSize(8);
    }

    @Test
    void aDriverInAGangShowsWhyItCannotStart() {
        cluster.add(job("spark", task("driver", 1).label("spark-role", "driver"))
                        .minAvailable(3)
                        .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE))
                .assertSteadyState();
        assertThat(cluster.pod("spark-driver-0").message()).endsWith("so minMember must be 1");
    }

    @Test
    void aGroupWhosePodsHaveAllGoneReleasesItsMinResources() {
        cluster.add(QueueWrapper.queue("team").capability("cpu", 4));
        cluster.add(job("suspended", pods(4)).inQueue("team").owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE))
                .runUntilIdle();
        cluster.add(job("next", pods(4)).inQueue("team"))
                .runUntilIdle()
                .job("suspended")
                .podCreationPaused();
        cluster.podsOf("suspended").forEach(cluster::delete);
        assertThat(cluster.advanceSeconds(5).runningPods("next")).isEmpty();
        assertThat(cluster.advanceSeconds(10).runningPods("next")).hasSize(4);
    }

    @Test
    void soDoesOneWhosePodsNeverCome() {
        cluster.add(QueueWrapper.queue("team").capability("cpu", 4));
        cluster.add(job("empty", pods(4)).inQueue("team").owner(JobWrapper.PodOwner.CREATES_NO_PODS))
                .runUntilIdle();
        assertThat(cluster.add(job("next", pods(4)).inQueue("team"))
                        .advanceSeconds(290)
                        .runningPods("next"))
                .isEmpty();
        assertThat(cluster.advanceSeconds(20).runningPods("next")).hasSize(4);
    }

    @Test
    void initializersRunAloneAndTheTrainersThenStartAsAGang() {
        String step = "jobset.sigs.k8s.io/replicatedjob-name";
        JobWrapper job = job(
                        "train",
                        task("data", 1).label(step, "dataset-initializer"),
                        task("model", 1).label(step, "model-initializer"))
                .minAvailable(5)
                .podGroupSpec("{'minTaskMember': {}}")
                .minResources(Map.of("cpu", 8L))
                .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE);
        assertThat(cluster.add(job).assertSteadyState().runningPods("train")).hasSize(2);
        cluster.add(job("rival", pods(4))).runUntilIdle().completePods("train").advanceSeconds(1);
        assertThat(job.phase()).isNotEqualTo("Completed");
        TaskWrapper node = task("node", 0).cpu(2).label(step, "node");
        cluster.createPod(job, node, 0);
        cluster.createPod(job, node, 1);
        assertThat(cluster.advanceSeconds(5).runningPods("train")).isEmpty();
        cluster.createPod(job, node, 2);
        assertThat(cluster.assertSteadyState().runningPods("train")).hasSize(3);
        assertThat(job.phase()).isEqualTo("Running");
    }

    @Test
    void volumesInMinResourcesTakeNoCapacityOnNodes() {
        cluster.add(job("flink", pods(2))
                .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE)
                .minResources(Map.of("cpu", 2L, "storage", 100L, "requests.storage", 100L)));
        assertThat(cluster.assertSteadyState().runningPods("flink")).hasSize(2);
    }

    @Test
    void podsThatNameAnotherSchedulerGetOneWarningAndTheirGroupAReason() {
        cluster.add(QueueWrapper.queue("team").capability("cpu", 2));
        JobWrapper job = job("astray", pods(2).mutatedOnCreate(spec -> spec.withSchedulerName("default-scheduler")))
                .inQueue("team")
                .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE);
        List<Effect> effects = cluster.effectsOf(() -> cluster.add(job)
                .advanceSeconds(5)
                .update(cluster.pod("astray-w-0"))
                .advanceSeconds(5));
        assertThat(effects)
                .filteredOn(Effect.RecordPodWarning.class::isInstance)
                .hasSize(2);
        assertThat(effects)
                .noneMatch(effect -> effect instanceof Effect.Bind || effect instanceof Effect.MarkPodUnschedulable);
        assertThat(List.of(job.condition(), job.reason())).containsExactly("Unschedulable", "OtherScheduler");
        assertThat(job.message()).contains("\"default-scheduler\"");
        assertThat(cluster.add(job("next", pods(2)).inQueue("team"))
                        .runUntilIdle()
                        .runningPods("next"))
                .as("as the other group holds no minResources")
                .hasSize(2);
        cluster.podsOf("astray").forEach(pod -> {
            pod.node = "n1";
            cluster.setPhase(pod, "Running");
        });
        cluster.assertSteadyState();
        assertThat(List.of(job.phase(), job.reason())).containsExactly("Running", "OtherScheduler");
    }
}

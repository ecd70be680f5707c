package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.Confs;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimQueue;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Groups whose pods another system creates. */
class ClientGroupsTest {
    private final World world = new World().nodes(2, 4);
    private final SimTask executor = task("executor", 0);

    /** A running driver of 1 CPU, whose group asks for this much in all. */
    private SimJob spark(String name, long cpu) {
        SimJob job = job(name, task("driver", 1).label("spark-role", "driver"))
                .spec("{'minTaskMember': {}}")
                .owner(SimJob.Owner.CREATES_PODS_AT_ONCE)
                .minResources(Map.of("cpu", cpu));
        assertThat(world.add(job).settle().running(name)).hasSize(1);
        return job;
    }

    private void executors(SimJob spark, int from, int to) {
        IntStream.range(from, to).forEach(index -> world.createPod(spark, executor, index));
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void theExecutorsRoomIsHeldUntilTheyCome(SimJob.Owner owner) {
        SimJob spark = spark("spark", 6);
        world.add(job("large", pods(3)).owner(owner), job("small", pods(2)).owner(owner))
                .staysQuiet();
        assertThat(world.running("small")).hasSize(2);
        assertThat(world.running("large")).isEmpty();
        assertThat(world.job("large").reason()).isEqualTo("HeldForOthers");
        assertThat(world.job("large").message()).contains("free cpu", "minResources");
        executors(spark, 0, 5);
        assertThat(world.staysQuiet().running("spark")).hasSize(6);
        assertThat(world.job("large").reason()).isEqualTo("NotEnoughResources");
    }

    @Test
    void executorsBeyondTheGroupsOwnRoomLeaveAnothersAlone() {
        SimJob first = spark("first", 3);
        SimJob second = spark("second", 4);
        executors(first, 0, 6);
        assertThat(world.staysQuiet().running("first")).hasSize(4);
        executors(second, 0, 3);
        assertThat(world.staysQuiet().running("second")).hasSize(4);
    }

    @Test
    void roomThatAnExecutorGivesBackIsHeldAgain() {
        SimJob spark = spark("spark", 8);
        executors(spark, 0, 7);
        world.settle().add(job("other", pods(1))).settle();
        world.delete(world.pod("spark-executor-6")).staysQuiet();
        assertThat(world.running("other")).isEmpty();
        executors(spark, 7, 8);
        assertThat(world.settle().running("spark")).hasSize(8);
    }

    @ParameterizedTest
    @ValueSource(strings = {"Succeeded", "Failed"})
    void theHoldEndsWithTheDriverThoughAnExecutorLingers(String end) {
        executors(spark("spark", 8), 0, 1);
        assertThat(world.add(job("other", pods(7))).settle().running("other")).isEmpty();
        assertThat(world.end(world.pod("spark-driver-0"), end).settle().running("other"))
                .hasSize(7);
    }

    @Test
    void aHigherPriorityNeedNotLeaveTheRoomFree() {
        spark("spark", 8);
        world.add(job("equal", pods(2)))
                .settle()
                .add(job("urgent", pods(2)).priority("high"))
                .staysQuiet();
        assertThat(world.running("urgent")).hasSize(2);
        assertThat(world.running("equal")).isEmpty();
    }

    @Test
    void nobodyIsEvictedForRoomThatIsOnlyHeld() {
        world.configure(Confs.EVICTING).add(SimQueue.queue("other"));
        spark("spark", 8);
        world.add(job("j", pods(2)).in("other")).after(40);
        assertThat(world.job("j").reason()).isEqualTo("HeldForOthers");
        assertThat(world.after(20).running("j")).hasSize(2);
        assertThat(world.evicted()).isEmpty();
    }

    @Test
    void roomThatStaysUnusedIsLentToGangsAndToSurplusPods() {
        spark("spark", 7);
        world.add(
                        job("elastic", pods(3))
                                .min(1)
                                .spec("{'minTaskMember': {}}")
                                .minResources(Map.of("cpu", 1L))
                                .owner(SimJob.Owner.CREATES_PODS_AT_ONCE),
                        job("j", pods(2)))
                .after(590);
        assertThat(List.of(world.running("elastic").size(), world.running("j").size()))
                .containsExactly(1, 0);
        world.after(20);
        assertThat(List.of(world.running("elastic").size(), world.running("j").size()))
                .containsExactly(3, 2);
    }

    @Test
    void theRoomIsHeldAgainstAnOldBacklogToo() {
        world.add(job("first", pods(8))).settle();
        SimJob spark = job("spark", task("driver", 1).label("spark-role", "driver"))
                .spec("{'minTaskMember': {}}")
                .owner(SimJob.Owner.CREATES_PODS_AT_ONCE)
                .minResources(Map.of("cpu", 8L));
        world.add(spark)
                .after(1)
                .add(job("old", pods(2)))
                .after(900)
                .deleteJob("first")
                .after(20);
        executors(spark, 0, 7);
        assertThat(world.settle().running("spark")).hasSize(8);
    }

    @Test
    void aGroupThatAskedForTooLittleMemoryStillGetsItsCpu() {
        SimJob spark = job(
                        "spark", task("driver", 1).label("spark-role", "driver").with("memory", 1))
                .spec("{'minTaskMember': {}}")
                .owner(SimJob.Owner.CREATES_PODS_AT_ONCE)
                .minResources(Map.of("cpu", 8L, "memory", 2L));
        world.add(spark).settle();
        IntStream.range(0, 7)
                .forEach(index -> world.createPod(spark, task("executor", 0).with("memory", 1), index));
        assertThat(world.staysQuiet().running("spark")).hasSize(8);
    }

    @Test
    void aDriverInAGangIsToldWhyItCannotStart() {
        world.add(job("spark", task("driver", 1).label("spark-role", "driver"))
                        .min(3)
                        .owner(SimJob.Owner.CREATES_PODS_AT_ONCE))
                .staysQuiet();
        assertThat(world.pod("spark-driver-0").message).endsWith("so minMember must be 1");
    }

    @Test
    void aGroupWhosePodsHaveAllGoneGivesUpItsQuota() {
        world.add(SimQueue.queue("team").capability("cpu", 4));
        world.add(job("suspended", pods(4)).in("team").owner(SimJob.Owner.CREATES_PODS_AT_ONCE))
                .settle();
        world.add(job("next", pods(4)).in("team")).settle().job("suspended").paused();
        world.podsOf("suspended").forEach(world::delete);
        assertThat(world.after(5).running("next")).isEmpty();
        assertThat(world.after(10).running("next")).hasSize(4);
    }

    @Test
    void soDoesOneWhosePodsNeverCome() {
        world.add(SimQueue.queue("team").capability("cpu", 4));
        world.add(job("empty", pods(4)).in("team").owner(SimJob.Owner.CREATES_NO_PODS))
                .settle();
        assertThat(world.add(job("next", pods(4)).in("team")).after(290).running("next"))
                .isEmpty();
        assertThat(world.after(20).running("next")).hasSize(4);
    }

    @Test
    void initializersRunAloneAndTheTrainersThenStartAsAGang() {
        String step = "jobset.sigs.k8s.io/replicatedjob-name";
        SimJob job = job(
                        "train",
                        task("data", 1).label(step, "dataset-initializer"),
                        task("model", 1).label(step, "model-initializer"))
                .min(5)
                .spec("{'minTaskMember': {}}")
                .minResources(Map.of("cpu", 8L))
                .owner(SimJob.Owner.CREATES_PODS_AT_ONCE);
        assertThat(world.add(job).staysQuiet().running("train")).hasSize(2);
        world.add(job("rival", pods(4))).settle().finish("train").after(1);
        assertThat(job.phase()).isNotEqualTo("Completed");
        SimTask node = task("node", 0).cpu(2).label(step, "node");
        world.createPod(job, node, 0);
        world.createPod(job, node, 1);
        assertThat(world.after(5).running("train")).isEmpty();
        world.createPod(job, node, 2);
        assertThat(world.staysQuiet().running("train")).hasSize(3);
        assertThat(job.phase()).isEqualTo("Running");
    }

    @Test
    void volumesInMinResourcesTakeNoRoomOnNodes() {
        world.add(job("flink", pods(2))
                .owner(SimJob.Owner.CREATES_PODS_AT_ONCE)
                .minResources(Map.of("cpu", 2L, "storage", 100L, "requests.storage", 100L)));
        assertThat(world.staysQuiet().running("flink")).hasSize(2);
    }

    @Test
    void podsThatNameAnotherSchedulerAreToldOnceAndSoIsTheirGroup() {
        world.add(SimQueue.queue("team").capability("cpu", 2));
        SimJob job = job("astray", pods(2).injected(spec -> spec.withSchedulerName("default-scheduler")))
                .in("team")
                .owner(SimJob.Owner.CREATES_PODS_AT_ONCE);
        List<Effect> effects = world.effectsOf(
                () -> world.add(job).after(5).publish(world.pod("astray-w-0")).after(5));
        assertThat(effects).filteredOn(Effect.WarnPod.class::isInstance).hasSize(2);
        assertThat(effects).noneMatch(effect -> effect instanceof Effect.Bind || effect instanceof Effect.ReportPod);
        assertThat(List.of(job.condition(), job.reason())).containsExactly("Unschedulable", "OtherScheduler");
        assertThat(job.message()).contains("\"default-scheduler\"");
        assertThat(world.add(job("next", pods(2)).in("team")).settle().running("next"))
                .as("as it holds no quota")
                .hasSize(2);
        world.podsOf("astray").forEach(pod -> {
            pod.node = "n1";
            world.end(pod, "Running");
        });
        world.staysQuiet();
        assertThat(List.of(job.phase(), job.reason())).containsExactly("Running", "OtherScheduler");
    }
}

package io.merapi.scheduler.reservation;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.status.PendingGangExplanation;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * How long unused minResources and waiting preemptors may keep capacity idle. {@link ReservationIdleLimitsTest} covers
 * reservations.
 */
class CapacityHoldLimitsTest {
    private final SchedulerFixture cluster = new SchedulerFixture().add(queue("a"), queue("b"));

    /** A group of one pod, whose minResources ask for more. */
    private static JobWrapper driver(String name, TaskWrapper pod, Map<String, Long> minResources) {
        return job(name, pod)
                .podGroupSpec("{'minTaskMember': {}}")
                .owner(PodOwner.CREATES_PODS_AT_ONCE)
                .minResources(minResources);
    }

    @ParameterizedTest(name = "{0} for {1}")
    @CsvSource({GPU + ",CONTROLLER", GPU + ",CREATES_PODS_AT_ONCE", "memory,CONTROLLER"})
    void aHoldBeyondItsQueuesShareYieldsWithinAMinute(String resource, PodOwner podOwner) {
        cluster.add(node("n", 16).with(resource, 8))
                .add(driver("hog", pods(1), Map.of(resource, 8L)).inQueue("a"))
                .runUntilIdle()
                .add(job("other", pods(1).with(resource, 1)).inQueue("b").owner(podOwner))
                .runUntilIdle();
        assertThat(cluster.job("other").reason()).isEqualTo("HeldForOthers");

        assertThat(cluster.advanceSeconds(59).runningPods("other")).hasSize(1);
    }

    @Test
    void aHoldKeepsItsQueuesShareThoughItsGroupKeepsChanging() {
        JobWrapper hog = driver("hog", pods(1), Map.of("cpu", 16L, GPU, 8L)).inQueue("a");
        cluster.add(node("n", 32).with(GPU, 8)).add(hog).runUntilIdle();
        cluster.add(job("other", pods(8).minAvailable(1).with(GPU, 1)).inQueue("b"));

        for (int step = 0; step < 6; step++) {
            cluster.createPod(hog, task("extra", 0), step);
            cluster.advanceSeconds(10);
        }

        assertThat(cluster.runningPods("other")).hasSize(4);
    }

    @Test
    void aGroupThatKeepsRenewingItsHoldKeepsNoGangOutForEver() {
        JobWrapper hog = driver("hog", pods(1), Map.of("cpu", 16L, GPU, 8L)).inQueue("a");
        cluster.add(node("n", 32).with(GPU, 8)).add(hog).runUntilIdle();
        cluster.add(job("gang", pods(8).with(GPU, 1)).inQueue("b"));

        for (int step = 0; step < 4; step++) {
            assertThat(cluster.runUntilIdle().runningPods("gang")).isEmpty();
            cluster.createPod(hog, task("extra", 0), step);
            cluster.advanceSeconds(150);
        }

        assertThat(cluster.runningPods("gang")).hasSize(8);
    }

    @Test
    void itYieldsToAnotherQueuesMinResourcesToo() {
        cluster.add(node("n", 16).with(GPU, 8))
                .add(driver("hog", pods(1), Map.of(GPU, 8L)).inQueue("a"))
                .runUntilIdle()
                .add(driver("other", pods(1), Map.of(GPU, 2L)).inQueue("b"));

        assertThat(cluster.advanceSeconds(59).runningPods("other")).hasSize(1);
    }

    @Test
    void itYieldsWithinACapabilityThatTwoQueuesShare() {
        cluster.add(
                        queue("team").capability(GPU, 8),
                        queue("a").parent("team"),
                        queue("b").parent("team"))
                .add(node("n", 16).with(GPU, 32))
                .add(driver("hog", pods(1), Map.of(GPU, 8L)).inQueue("a"))
                .runUntilIdle()
                .add(job("other", pods(1).with(GPU, 1)).inQueue("b"))
                .runUntilIdle();
        assertThat(cluster.job("other").reason()).isEqualTo("QueueAtCapability");

        assertThat(cluster.advanceSeconds(59).runningPods("other")).hasSize(1);
    }

    @Test
    void unusedMinResourcesStopCountingAgainstTheirOwnQueueWhenTheHoldEnds() {
        cluster.add(queue("a").capability(GPU, 8))
                .add(node("n", 16).with(GPU, 32))
                .add(driver("hog", pods(1), Map.of(GPU, 8L)).inQueue("a"))
                .runUntilIdle()
                .add(job("other", pods(1).with(GPU, 1)).inQueue("a"));

        assertThat(cluster.advanceSeconds(599).runningPods("other")).isEmpty();
        assertThat(cluster.advanceSeconds(1).runningPods("other")).hasSize(1);
    }

    private static TaskWrapper inPool(String role) {
        return task(role, 1).nodeSelector("pool", "spark");
    }

    private List<JobWrapper> threeApplications(int poolCpu, long cpu) {
        cluster.add(node("small", poolCpu).label("pool", "spark"), node("large", 32));
        return Stream.of("one", "two", "three")
                .map(name -> driver(name, inPool("driver"), Map.of("cpu", cpu)))
                .toList();
    }

    private List<Integer> startExecutors(List<JobWrapper> applications, int each) {
        List<JobWrapper> running = applications.stream()
                .filter(job -> !cluster.runningPods(job.name).isEmpty())
                .toList();
        IntStream.range(0, each)
                .forEach(index -> running.forEach(job -> cluster.createPod(job, inPool("executor"), index)));
        cluster.runUntilIdle();
        return applications.stream()
                .map(job -> cluster.runningPods(job.name).size())
                .toList();
    }

    @ParameterizedTest(name = "pool {0}, applications of {1}, groups first {2}")
    @CsvSource({"3,3,false", "3,3,true", "8,6,false", "8,6,true"})
    void theHoldAppliesWhereTheDriverMayRunSoOneApplicationRunsWhole(int pool, int size, boolean groupsFirst) {
        List<JobWrapper> applications = threeApplications(pool, size);
        applications.forEach(job -> cluster.add(groupsFirst ? job.podCreationPaused() : job));
        cluster.advanceSeconds(1);
        applications.forEach(job -> cluster.resumePodCreation(job.name));
        cluster.advanceSeconds(1).restartScheduler().advanceSeconds(1);

        assertThat(startExecutors(applications, size - 1)).startsWith(size).allMatch(pods -> pods == size || pods <= 1);

        cluster.completePods("one").advanceSeconds(1);
        assertThat(startExecutors(applications, size - 1)).startsWith(0).contains(size);
    }

    @Test
    void podsThatMayRunAnywhereLeaveTheDriversPoolAlone() {
        cluster.configure(SchedulerConfigs.withPlugin("binpack, arguments: {binpack.weight: 100}"));
        List<JobWrapper> applications = threeApplications(3, 3).subList(0, 1);
        cluster.add(applications.getFirst())
                .runUntilIdle()
                .add(job("anywhere", pods(40).minAvailable(1)))
                .runUntilIdle();

        assertThat(cluster.nodesOf("anywhere")).hasSize(32).containsOnly("large");
        assertThat(startExecutors(applications, 2)).containsExactly(3);
    }

    @Test
    void executorsThatCannotRunBesideTheirDriverHaveTheirCapacityHeldElsewhere() {
        cluster.add(node("small", 3).label("pool", "spark"), node("gpus", 8).with(GPU, 2))
                .add(driver("spark", inPool("driver"), Map.of("cpu", 3L, GPU, 2L)))
                .runUntilIdle()
                .add(job("other", pods(1).with(GPU, 1)))
                .runUntilIdle();

        assertThat(cluster.job("other").reason()).isEqualTo("HeldForOthers");
    }

    @Test
    void anInquiryNamesTheHoldAndItsEnd() {
        cluster.addNodes(1, 4)
                .add(driver("spark", pods(1), Map.of("cpu", 4L)))
                .runUntilIdle()
                .add(job("other", pods(1)))
                .runUntilIdle();

        assertThat(cluster.explain("other").holders())
                .singleElement()
                .extracting(PendingGangExplanation.Holder::hold)
                .isEqualTo(new PendingGangExplanation.Hold(
                        "held by its minResources", cluster.now().plusSeconds(600)));
    }

    private void startPreemption(JobWrapper urgent) {
        cluster.configure(WITH_PREEMPTION)
                .keepEvictedPodsTerminating()
                .addNodes(2, 1)
                .add(job("low", pods(2)))
                .advanceSeconds(1)
                .add(urgent.priority("high"))
                .runUntilIdle();
    }

    @ParameterizedTest(name = "one architecture {0}")
    @ValueSource(booleans = {false, true})
    void aPreemptorStartsAtOnceOnNodesThatJoin(boolean oneArchitecture) {
        JobWrapper urgent = job("urgent", pods(2));
        startPreemption(oneArchitecture ? urgent.annotated(Keys.SINGLE_ARCHITECTURE, "true") : urgent);
        assertThat(cluster.add(node("x", 1)).runUntilIdle().job("urgent").reason())
                .isEqualTo("WaitingForEvictions");

        cluster.add(node("y", 1)).runUntilIdle();

        assertThat(cluster.nodesOf("urgent")).containsExactlyInAnyOrder("x", "y");
        assertThat(urgent.annotations).doesNotContainKey(Keys.HOLD);
    }

    @Test
    void aPreemptorStartsAtOnceInCapacityThatAnotherJobFrees() {
        cluster.add(node("x", 2))
                .add(job("peer", pods(1).cpu(2)).priority("high"))
                .runUntilIdle();
        startPreemption(job("urgent", pods(2)));

        assertThat(cluster.completePods("peer").runUntilIdle().nodesOf("urgent"))
                .containsExactly("x", "x");
    }

    @Test
    void victimsThatAreNotEvictedYetAreReprieved() {
        cluster.refuseHoldWrites();
        startPreemption(job("urgent", pods(2)));

        cluster.add(node("x", 2)).runUntilIdle().allowHoldWrites().advanceSeconds(120);

        assertThat(cluster.nodesOf("urgent")).containsExactly("x", "x");
        assertThat(cluster.evictedPods()).isEmpty();
        assertThat(cluster.runningPods("low")).hasSize(2);
    }

    @ParameterizedTest(name = "grace of {0} h")
    @CsvSource({"1,0", "720,1"})
    void aPreemptorKeepsItsCapacityIdleForASlowVictimButNotForDays(int hours, int started) {
        cluster.configure(WITH_PREEMPTION)
                .keepEvictedPodsTerminating()
                .addNodes(4, 1)
                .add(job("low", pods(1)))
                .advanceSeconds(1);
        cluster.pod("low-w-0").graceSeconds = hours * 3600;
        cluster.update(cluster.pod("low-w-0"));
        cluster.add(job("urgent", pods(4)).priority("high")).runUntilIdle();

        cluster.add(job("small", pods(1))).advanceSeconds(60);

        assertThat(cluster.runningPods("small")).hasSize(started);
    }

    @ParameterizedTest(name = "groups first {0}")
    @ValueSource(booleans = {false, true})
    void noExecutorIsEvictedForADriverWhoseOwnExecutorsWouldHaveNoCapacity(boolean groupsFirst) {
        cluster.configure(WITH_PREEMPTION);
        List<JobWrapper> applications = threeApplications(3, 3);
        applications.forEach(job -> cluster.add(groupsFirst ? job.podCreationPaused() : job));
        cluster.advanceSeconds(1);
        applications.forEach(job -> cluster.resumePodCreation(job.name));
        cluster.advanceSeconds(1);

        assertThat(startExecutors(applications, 2)).containsExactly(3, 0, 0);
        assertThat(cluster.advanceSeconds(3600).evictedPods()).isEmpty();
    }

    @Test
    void aDriverOfHigherPriorityStillPreempts() {
        cluster.configure(WITH_PREEMPTION);
        List<JobWrapper> applications = threeApplications(3, 3).subList(0, 2);
        cluster.add(applications.getFirst()).advanceSeconds(1);
        startExecutors(applications.subList(0, 1), 2);
        cluster.job("one").podCreationPaused();

        cluster.add(applications.getLast().priority("high")).advanceSeconds(1);

        assertThat(cluster.runningPods("two")).hasSize(1);
    }

    @ParameterizedTest(name = "pool {0}")
    @CsvSource({"3,3,0", "4,1,3"})
    void aDriverOfHigherPriorityTakesHeldCapacityOnlyIfItsApplicationFitsWhole(int pool, int low, int high) {
        List<JobWrapper> applications = threeApplications(pool, 3).subList(0, 2);
        cluster.add(applications.getFirst())
                .advanceSeconds(1)
                .add(applications.getLast().priority("high"))
                .advanceSeconds(1);

        assertThat(startExecutors(applications, 2)).containsExactly(low, high);
    }
}

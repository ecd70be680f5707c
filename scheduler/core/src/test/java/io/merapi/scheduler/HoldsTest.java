package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Confs.EVICTING;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.GPU;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.report.Inquiry;
import io.merapi.scheduler.scenario.Confs;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The bounds on what minResources and preemptors keep idle. {@link ReservationLimitsTest} has those on reservations. */
class HoldsTest {
    private final World world = new World().add(queue("a"), queue("b"));

    /** A group of one pod, whose minResources ask for more. */
    private static SimJob driver(String name, SimTask pod, Map<String, Long> minResources) {
        return job(name, pod)
                .spec("{'minTaskMember': {}}")
                .owner(Owner.CREATES_PODS_AT_ONCE)
                .minResources(minResources);
    }

    @ParameterizedTest(name = "{0} for {1}")
    @CsvSource({GPU + ",CONTROLLER", GPU + ",CREATES_PODS_AT_ONCE", "memory,CONTROLLER"})
    void aHoldBeyondItsQueuesShareYieldsWithinAMinute(String resource, Owner owner) {
        world.add(node("n", 16).with(resource, 8))
                .add(driver("hog", pods(1), Map.of(resource, 8L)).in("a"))
                .settle()
                .add(job("other", pods(1).with(resource, 1)).in("b").owner(owner))
                .settle();
        assertThat(world.job("other").reason()).isEqualTo("HeldForOthers");

        assertThat(world.after(59).running("other")).hasSize(1);
    }

    @Test
    void aHoldKeepsItsQueuesShareThoughItsGroupKeepsChanging() {
        SimJob hog = driver("hog", pods(1), Map.of("cpu", 16L, GPU, 8L)).in("a");
        world.add(node("n", 32).with(GPU, 8)).add(hog).settle();
        world.add(job("other", pods(8).min(1).with(GPU, 1)).in("b"));

        for (int step = 0; step < 6; step++) {
            world.createPod(hog, task("extra", 0), step);
            world.after(10);
        }

        assertThat(world.running("other")).hasSize(4);
    }

    @Test
    void aGroupThatKeepsRenewingItsHoldKeepsNoGangOutForEver() {
        SimJob hog = driver("hog", pods(1), Map.of("cpu", 16L, GPU, 8L)).in("a");
        world.add(node("n", 32).with(GPU, 8)).add(hog).settle();
        world.add(job("gang", pods(8).with(GPU, 1)).in("b"));

        for (int step = 0; step < 4; step++) {
            assertThat(world.settle().running("gang")).isEmpty();
            world.createPod(hog, task("extra", 0), step);
            world.after(150);
        }

        assertThat(world.running("gang")).hasSize(8);
    }

    @Test
    void itYieldsToAnotherQueuesMinResourcesToo() {
        world.add(node("n", 16).with(GPU, 8))
                .add(driver("hog", pods(1), Map.of(GPU, 8L)).in("a"))
                .settle()
                .add(driver("other", pods(1), Map.of(GPU, 2L)).in("b"));

        assertThat(world.after(59).running("other")).hasSize(1);
    }

    @Test
    void itYieldsWithinACapabilityThatTwoQueuesShare() {
        world.add(
                        queue("team").capability(GPU, 8),
                        queue("a").under("team"),
                        queue("b").under("team"))
                .add(node("n", 16).with(GPU, 32))
                .add(driver("hog", pods(1), Map.of(GPU, 8L)).in("a"))
                .settle()
                .add(job("other", pods(1).with(GPU, 1)).in("b"))
                .settle();
        assertThat(world.job("other").reason()).isEqualTo("QueueAtCapability");

        assertThat(world.after(59).running("other")).hasSize(1);
    }

    @Test
    void unusedMinResourcesStopCountingAgainstTheirOwnQueueWhenTheHoldEnds() {
        world.add(queue("a").capability(GPU, 8))
                .add(node("n", 16).with(GPU, 32))
                .add(driver("hog", pods(1), Map.of(GPU, 8L)).in("a"))
                .settle()
                .add(job("other", pods(1).with(GPU, 1)).in("a"));

        assertThat(world.after(599).running("other")).isEmpty();
        assertThat(world.after(1).running("other")).hasSize(1);
    }

    private static SimTask inPool(String role) {
        return task(role, 1).selecting("pool", "spark");
    }

    private List<SimJob> threeApplications(int poolCpu, long cpu) {
        world.add(node("small", poolCpu).label("pool", "spark"), node("large", 32));
        return Stream.of("one", "two", "three")
                .map(name -> driver(name, inPool("driver"), Map.of("cpu", cpu)))
                .toList();
    }

    private List<Integer> startExecutors(List<SimJob> applications, int each) {
        List<SimJob> running = applications.stream()
                .filter(job -> !world.running(job.name).isEmpty())
                .toList();
        IntStream.range(0, each)
                .forEach(index -> running.forEach(job -> world.createPod(job, inPool("executor"), index)));
        world.settle();
        return applications.stream().map(job -> world.running(job.name).size()).toList();
    }

    @ParameterizedTest(name = "pool {0}, applications of {1}, groups first {2}")
    @CsvSource({"3,3,false", "3,3,true", "8,6,false", "8,6,true"})
    void theHoldAppliesWhereTheDriverMayRunSoOneApplicationRunsWhole(int pool, int size, boolean groupsFirst) {
        List<SimJob> applications = threeApplications(pool, size);
        applications.forEach(job -> world.add(groupsFirst ? job.paused() : job));
        world.after(1);
        applications.forEach(job -> world.resume(job.name));
        world.after(1).restart().after(1);

        assertThat(startExecutors(applications, size - 1)).startsWith(size).allMatch(pods -> pods == size || pods <= 1);

        world.finish("one").after(1);
        assertThat(startExecutors(applications, size - 1)).startsWith(0).contains(size);
    }

    @Test
    void podsThatMayRunAnywhereLeaveTheDriversPoolAlone() {
        world.configure(Confs.withPlugin("binpack, arguments: {binpack.weight: 100}"));
        List<SimJob> applications = threeApplications(3, 3).subList(0, 1);
        world.add(applications.getFirst())
                .settle()
                .add(job("anywhere", pods(40).min(1)))
                .settle();

        assertThat(world.nodesOf("anywhere")).hasSize(32).containsOnly("large");
        assertThat(startExecutors(applications, 2)).containsExactly(3);
    }

    @Test
    void executorsThatCannotRunBesideTheirDriverHaveTheirRoomHeldElsewhere() {
        world.add(node("small", 3).label("pool", "spark"), node("gpus", 8).with(GPU, 2))
                .add(driver("spark", inPool("driver"), Map.of("cpu", 3L, GPU, 2L)))
                .settle()
                .add(job("other", pods(1).with(GPU, 1)))
                .settle();

        assertThat(world.job("other").reason()).isEqualTo("HeldForOthers");
    }

    @Test
    void anInquiryNamesTheHoldAndItsEnd() {
        world.nodes(1, 4)
                .add(driver("spark", pods(1), Map.of("cpu", 4L)))
                .settle()
                .add(job("other", pods(1)))
                .settle();

        assertThat(world.inquire("other").holders())
                .singleElement()
                .extracting(Inquiry.Holder::hold)
                .isEqualTo(
                        new Inquiry.Hold("held by its minResources", world.now().plusSeconds(600)));
    }

    private void preempting(SimJob urgent) {
        world.configure(EVICTING)
                .lingering()
                .nodes(2, 1)
                .add(job("low", pods(2)))
                .after(1)
                .add(urgent.priority("high"))
                .settle();
    }

    @ParameterizedTest(name = "one architecture {0}")
    @ValueSource(booleans = {false, true})
    void aPreemptorStartsAtOnceOnNodesThatJoin(boolean oneArchitecture) {
        SimJob urgent = job("urgent", pods(2));
        preempting(oneArchitecture ? urgent.annotated(Keys.SINGLE_ARCHITECTURE, "true") : urgent);
        assertThat(world.add(node("x", 1)).settle().job("urgent").reason()).isEqualTo("WaitingForEvictions");

        world.add(node("y", 1)).settle();

        assertThat(world.nodesOf("urgent")).containsExactlyInAnyOrder("x", "y");
        assertThat(urgent.annotations).doesNotContainKey(Keys.HOLD);
    }

    @Test
    void aPreemptorStartsAtOnceInRoomThatAnotherJobFrees() {
        world.add(node("x", 2))
                .add(job("peer", pods(1).cpu(2)).priority("high"))
                .settle();
        preempting(job("urgent", pods(2)));

        assertThat(world.finish("peer").settle().nodesOf("urgent")).containsExactly("x", "x");
    }

    @Test
    void victimsThatAreNotEvictedYetAreLetOff() {
        world.refuseHolds();
        preempting(job("urgent", pods(2)));

        world.add(node("x", 2)).settle().acceptHolds().after(120);

        assertThat(world.nodesOf("urgent")).containsExactly("x", "x");
        assertThat(world.evicted()).isEmpty();
        assertThat(world.running("low")).hasSize(2);
    }

    @ParameterizedTest(name = "grace of {0} h")
    @CsvSource({"1,0", "720,1"})
    void aPreemptorKeepsItsRoomIdleForASlowVictimButNotForDays(int hours, int started) {
        world.configure(EVICTING)
                .lingering()
                .nodes(4, 1)
                .add(job("low", pods(1)))
                .after(1);
        world.pod("low-w-0").graceSeconds = hours * 3600;
        world.add(job("urgent", pods(4)).priority("high")).settle();

        world.add(job("small", pods(1))).after(60);

        assertThat(world.running("small")).hasSize(started);
    }

    @ParameterizedTest(name = "groups first {0}")
    @ValueSource(booleans = {false, true})
    void noExecutorIsEvictedForADriverWhoseOwnExecutorsWouldHaveNoRoom(boolean groupsFirst) {
        world.configure(EVICTING);
        List<SimJob> applications = threeApplications(3, 3);
        applications.forEach(job -> world.add(groupsFirst ? job.paused() : job));
        world.after(1);
        applications.forEach(job -> world.resume(job.name));
        world.after(1);

        assertThat(startExecutors(applications, 2)).containsExactly(3, 0, 0);
        assertThat(world.after(3600).evicted()).isEmpty();
    }

    @Test
    void aDriverOfHigherPriorityStillPreempts() {
        world.configure(EVICTING);
        List<SimJob> applications = threeApplications(3, 3).subList(0, 2);
        world.add(applications.getFirst()).after(1);
        startExecutors(applications.subList(0, 1), 2);
        world.job("one").paused();

        world.add(applications.getLast().priority("high")).after(1);

        assertThat(world.running("two")).hasSize(1);
    }

    @ParameterizedTest(name = "pool {0}")
    @CsvSource({"3,3,0", "4,1,3"})
    void aDriverOfHigherPriorityTakesHeldRoomOnlyIfItsApplicationFitsWhole(int pool, int low, int high) {
        List<SimJob> applications = threeApplications(pool, 3).subList(0, 2);
        world.add(applications.getFirst())
                .after(1)
                .add(applications.getLast().priority("high"))
                .after(1);

        assertThat(startExecutors(applications, 2)).containsExactly(low, high);
    }
}

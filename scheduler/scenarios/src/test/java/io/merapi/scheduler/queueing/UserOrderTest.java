package io.merapi.scheduler.queueing;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With the fairshare plugin, the users of a queue go in the order of their past and present use. */
class UserOrderTest {
    private static final int HOUR = 3600;
    private static final int DAY = 24 * HOUR;

    private final SchedulerFixture cluster = new SchedulerFixture();

    private static JobWrapper gpus(String name, String user, int count) {
        return job(name, pods(count).with(GPU, 1)).submittedBy(user);
    }

    private void addGpus(int count) {
        cluster.add(node("n", 128).with(GPU, count));
    }

    /** The user "heavy" runs one job on the only GPU, and has more queued. */
    private void heavyBacklog(int jobs, PodOwner owner) {
        addGpus(1);
        cluster.add(gpus("running", "heavy", 1)).runUntilIdle();
        IntStream.range(0, jobs)
                .forEach(index -> cluster.add(gpus("heavy-" + index, "heavy", 1).owner(owner)));
        cluster.runUntilIdle();
    }

    private List<String> running() {
        return cluster.jobNames().stream()
                .filter(name -> !cluster.runningPods(name).isEmpty())
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "20, 60, 1, CONTROLLER",
        "20, 7200, 1, CONTROLLER",
        "20, 7200, 1, CREATES_PODS_AT_ONCE",
        "20, 7200, 7200, CONTROLLER",
        "20, 864000, 1, CONTROLLER",
        "5000, 7200, 1, CONTROLLER"
    })
    void aLightUsersJobTakesTheNextFreeSlot(int backlog, int heavyWaited, int lightWaited, PodOwner owner) {
        heavyBacklog(backlog, owner);
        cluster.advanceSeconds(heavyWaited).add(gpus("light", "light", 1)).advanceSeconds(lightWaited);

        assertThat(cluster.explain("light").ahead()).isEmpty();
        cluster.completePods("running").runUntilIdle();
        assertThat(running()).containsExactly("light");

        cluster.completePods("light").runUntilIdle();
        assertThat(running()).containsExactly("heavy-0");
    }

    @Test
    void soItDoesInAFifoQueue() {
        cluster.add(queue("default").fifo());
        heavyBacklog(3, PodOwner.CONTROLLER);
        cluster.advanceSeconds(HOUR).add(gpus("light", "light", 1)).runUntilIdle();

        assertThat(cluster.job("light").reason()).isEqualTo("NotEnoughResources");
        cluster.completePods("running").runUntilIdle();
        assertThat(running()).containsExactly("light");
    }

    @Test
    void soItDoesUnderTheQueuesCapability() {
        cluster.add(queue("default").capability(GPU, 1)).add(node("spare", 8).with(GPU, 4));
        heavyBacklog(3, PodOwner.CONTROLLER);
        cluster.advanceSeconds(HOUR).add(gpus("light", "light", 1)).runUntilIdle();

        cluster.completePods("running").runUntilIdle();
        assertThat(running()).containsExactly("light");
    }

    @Test
    void aGroupWhoseOwnerWaitsForInqueueGetsItsPodsBeforeTheSlotIsFree() {
        heavyBacklog(3, PodOwner.CREATES_PODS_AT_ONCE);
        JobWrapper light = gpus("light", "light", 1).owner(PodOwner.CREATES_NO_PODS);
        cluster.advanceSeconds(HOUR).add(light).runUntilIdle();

        assertThat(light.phase()).isEqualTo("Inqueue");
        cluster.createPod(light, light.tasks.getFirst(), 0);
        cluster.runUntilIdle().completePods("running").runUntilIdle();
        assertThat(running()).containsExactly("light");
    }

    @Test
    void soItDoesIfTheSlotComesFreeDuringARestart() {
        heavyBacklog(3, PodOwner.CONTROLLER);
        cluster.advanceSeconds(HOUR).add(gpus("light", "light", 1)).runUntilIdle();

        cluster.completePods("running").restartScheduler().advanceSeconds(1);
        assertThat(running()).containsExactly("light");
    }

    @Test
    void priorityComesFirst() {
        heavyBacklog(0, PodOwner.CONTROLLER);
        cluster.advanceSeconds(HOUR)
                .add(gpus("light", "light", 1), gpus("urgent", "heavy", 1).priority("high"));

        cluster.advanceSeconds(HOUR).completePods("running").runUntilIdle();
        assertThat(running()).containsExactly("urgent");
    }

    @Test
    void withoutThePluginTheOldestGoesFirst() {
        cluster.configure(
                SchedulerConfig.BUILT_IN.replace("- name: fairshare", "- name: fairshare\n    enableJobOrder: false"));
        heavyBacklog(1, PodOwner.CONTROLLER);
        cluster.advanceSeconds(60).add(gpus("light", "light", 1)).runUntilIdle();

        cluster.completePods("running").runUntilIdle();
        assertThat(running()).containsExactly("heavy-0");
    }

    @Test
    void usersOfCpusAreOrderedToo() {
        cluster.addNodes(1, 1).add(job("running", pods(1)).submittedBy("heavy")).runUntilIdle();
        cluster.add(job("second", pods(1)).submittedBy("heavy")).advanceSeconds(HOUR);
        cluster.add(job("light", pods(1)).submittedBy("light")).runUntilIdle();

        cluster.completePods("running").runUntilIdle();
        assertThat(running()).containsExactly("light");
    }

    @Test
    void capacityThatComesFreeAtOnceIsDividedAmongTheUsers() {
        for (String user : List.of("a", "b", "c")) {
            IntStream.range(0, 12).forEach(index -> cluster.add(gpus(user + index, user, 1)));
            cluster.advanceSeconds(1);
        }
        addGpus(12);
        cluster.runUntilIdle();

        assertThat(running().stream().collect(Collectors.groupingBy(name -> name.charAt(0), Collectors.counting())))
                .isEqualTo(Map.of('a', 4L, 'b', 4L, 'c', 4L));
    }

    @Test
    void aLightUsersStarvingGangTakesTheReservationOver() {
        addGpus(2);
        cluster.add(gpus("first", "heavy", 1), gpus("second", "heavy", 1)).runUntilIdle();
        IntStream.range(0, 20).forEach(index -> cluster.add(gpus("heavy-" + index, "heavy", 1)));
        cluster.advanceSeconds(HOUR).add(gpus("light", "light", 2)).advanceSeconds(601);

        assertThat(cluster.job("light").message()).contains("nodes are reserved for it");
        assertThat(cluster.job("heavy-0").annotations).doesNotContainKey(Keys.HOLD);
        cluster.completePods("first").advanceSeconds(60).completePods("second").runUntilIdle();
        assertThat(running()).containsExactly("light");
    }

    @Test
    void aLightUserTakesIdleCapacityThatIsReservedForAHeavyOneButNotTheReverse() {
        addGpus(4);
        cluster.add(gpus("heavier", "heavier", 2), gpus("running", "heavy", 1)).runUntilIdle();
        cluster.add(gpus("gang", "heavy", 4)).advanceSeconds(700);
        assertThat(cluster.job("gang").message()).contains("nodes are reserved for it");

        cluster.add(gpus("blocked", "heavier", 1)).runUntilIdle();
        assertThat(cluster.runningPods("blocked")).isEmpty();
        cluster.add(gpus("light", "light", 1)).runUntilIdle();
        assertThat(cluster.runningPods("light")).hasSize(1);
        assertThat(cluster.job("gang").message()).contains("nodes are reserved for it");
    }

    @Test
    void overtakingUsesUpTheQueuesReservation() {
        heavyBacklog(1, PodOwner.CONTROLLER);
        cluster.add(queue("other"))
                .advanceSeconds(HOUR)
                .add(gpus("other", "other", 1).inQueue("other"));
        cluster.advanceSeconds(HOUR);

        for (int index = 0; index < 3 && !running().contains("other"); index++) {
            cluster.add(gpus("light-" + index, "light-" + index, 1)).runUntilIdle();
            cluster.completePods(running().getFirst()).advanceSeconds(60);
        }
        assertThat(running()).containsExactly("other");
    }

    @Test
    void theLighterUserIsBackfilledFirst() {
        addGpus(3);
        cluster.add(queue("other"), queue("default"))
                .add(
                        gpus("long", "other", 2).inQueue("other").runningEstimate(HOUR),
                        gpus("running", "heavy", 1).runningEstimate(HOUR))
                .runUntilIdle()
                .add(gpus("gang", "other", 3).inQueue("other"))
                .advanceSeconds(700)
                .add(gpus("second", "heavy", 1).runningEstimate(60))
                .advanceSeconds(1)
                .add(gpus("light", "light", 1).runningEstimate(60))
                .runUntilIdle();

        cluster.completePods("running").runUntilIdle();
        assertThat(running()).containsExactlyInAnyOrder("long", "light");
    }

    @Test
    void startTimesAndThePlaceInLineShowTheUsersTakingTurns() {
        addGpus(1);
        cluster.add(gpus("running", "other", 1).runningEstimate(HOUR).runsFor(HOUR))
                .runUntilIdle();
        List<String> expected = List.of("a0", "b0", "a1", "b1");
        for (String name : List.of("a0", "a1", "b0", "b1")) {
            int seconds = name.startsWith("a") ? HOUR : HOUR + 600;
            cluster.add(gpus(name, name.substring(0, 1), 1)
                            .runningEstimate(seconds)
                            .runsFor(seconds))
                    .advanceSeconds(10);
        }

        assertThat(cluster.explain("b1").ahead()).extracting(ObjectRef::name).isEqualTo(expected.subList(0, 3));
        List<Instant> starts = expected.stream()
                .map(name -> Instant.parse(cluster.job(name).annotations.get(Keys.ESTIMATED_START)))
                .toList();
        for (int place = 0; place < expected.size(); place++) {
            cluster.advanceSeconds(
                    (int) Duration.between(cluster.now(), starts.get(place)).toSeconds() + 1);
            assertThat(running()).containsExactly(expected.get(place));
        }
    }

    @Test
    void aStreamOfNewUsersKeepsAHeavyUserWaitingForOneHalfLife() {
        heavyBacklog(2, PodOwner.CONTROLLER);
        cluster.advanceSeconds(DAY);

        int days = 0;
        for (; days < 20 && !running().contains("heavy-0"); days++) {
            cluster.add(gpus("new-" + days, "new-" + days, 1)).advanceSeconds(DAY / 2);
            cluster.completePods(running().getFirst()).advanceSeconds(DAY / 2);
        }
        assertThat(days).isBetween(8, 9);
        cluster.completePods("heavy-0").runUntilIdle();
        assertThat(running()).singleElement().asString().startsWith("new-");
    }

    /** The user "large" has taken the pool over from "small", and has by now used about 4% more. */
    private void turnOfLargeGangs() {
        addGpus(8);
        IntStream.range(0, 8)
                .forEach(index -> cluster.add(gpus("small-" + index, "small", 1).runsFor(10 * HOUR)));
        cluster.runUntilIdle().advanceSeconds(10 * HOUR - 60);
        IntStream.range(0, 3).forEach(index -> cluster.add(gpus("large-" + index, "large", 8)));
        cluster.advanceSeconds(HOUR).add(gpus("waiting", "small", 1)).advanceSeconds(9 * HOUR);
        assertThat(running()).containsExactly("large-0");
    }

    @Test
    void aUserOfLargeGangsKeepsThePoolUntilClearlyAhead() {
        turnOfLargeGangs();
        cluster.completePods("large-0").advanceSeconds(HOUR);
        assertThat(running()).containsExactly("large-1");

        cluster.completePods("large-1").runUntilIdle();
        assertThat(running()).containsExactly("waiting");
    }

    @Test
    void aLightUserDoesNotWaitForTheEndOfThatTurn() {
        turnOfLargeGangs();
        cluster.add(gpus("light", "light", 1)).runUntilIdle();

        cluster.completePods("large-0").runUntilIdle();
        assertThat(running()).contains("light");
    }

    /** Each user is given as the GPUs of a job, "x", and its mean minutes. */
    @ParameterizedTest
    @CsvSource({"1, 1x60 1x60 1x60", "1, 1x20 1x240", "8, 8x120 1x120", "16, 16x60 4x60 1x60"})
    void usersWithSteadyDemandGetEqualGpuHoursOverAWeek(int capacity, String users) {
        Map<String, Long> gpuMinutes = gpuMinutesInAWeek(capacity, users);

        long total = gpuMinutes.values().stream().mapToLong(minutes -> minutes).sum();
        assertThat(gpuMinutes.values())
                .allSatisfy(minutes -> assertThat(minutes).isCloseTo(total / gpuMinutes.size(), withinPercentage(5)));
        assertThat(total).as("GPU minutes in all").isGreaterThan(capacity * 7L * 24 * 60 * 85 / 100);
    }

    /** Each user always has more jobs than fit. A job runs for between half and one and a half times its mean. */
    private Map<String, Long> gpuMinutesInAWeek(int capacity, String users) {
        addGpus(capacity);
        var random = new Random(1);
        int step = 10;
        Map<String, Long> gpuMinutes = new TreeMap<>();
        Map<String, String> userOfJob = new LinkedHashMap<>();
        List<String> specs = List.of(users.split(" "));
        int submitted = 0;
        for (int minute = 0; minute < 7 * 24 * 60; minute += step) {
            for (int index = 0; index < specs.size(); index++) {
                String user = "user-" + index;
                int size = Integer.parseInt(specs.get(index).replaceAll("x.*", ""));
                int steps = Integer.parseInt(specs.get(index).replaceAll(".*x", "")) / step;
                while (Collections.frequency(userOfJob.values(), user) < 2 * capacity / size + 1) {
                    String name = "job-" + submitted++;
                    cluster.add(
                            gpus(name, user, size).runsFor(60 * step * random.nextInt(steps / 2, steps * 3 / 2 + 1)));
                    userOfJob.put(name, user);
                }
            }
            cluster.runUntilIdle();
            userOfJob.forEach((name, user) -> gpuMinutes.merge(
                    user, (long) step * cluster.runningPods(name).size(), Long::sum));
            cluster.advanceSeconds(60 * step);
            for (String name : List.copyOf(userOfJob.keySet())) {
                if (cluster.job(name).phase().equals("Completed")) {
                    cluster.deleteJob(name);
                    userOfJob.remove(name);
                }
            }
        }

        return gpuMinutes;
    }
}

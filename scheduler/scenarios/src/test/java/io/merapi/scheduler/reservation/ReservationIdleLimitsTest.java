package io.merapi.scheduler.reservation;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reservations start large gangs without idling the cluster for them, over days of simulated time. */
class ReservationIdleLimitsTest {
    private static final int MINUTE = 60;
    private static final int HOUR = 3600;
    private static final int DAY = 24 * HOUR;

    private final SchedulerFixture cluster = new SchedulerFixture().add(queue("a"), queue("b"));

    /** The small jobs that have not ended, with when each was submitted. */
    private final Map<String, Instant> small = new LinkedHashMap<>();

    private int gpus;
    private int submitted;
    private long longestWait;
    /** For each minute so far, the GPUs that were free while a small job waited. */
    private final List<Long> idle = new ArrayList<>();

    private void nodes(int count, int each) {
        gpus = count * each;
        IntStream.range(0, count)
                .forEach(index -> cluster.add(node("n" + index, 64).with(GPU, each)));
    }

    private static JobWrapper gpuJob(String name, String queue, int pods, int seconds) {
        return job(name, pods(pods).with(GPU, 1)).inQueue(queue).runsFor(seconds);
    }

    /** Each minute, queue b submits up to {@code rate} jobs of one GPU, while fewer than that many wait. */
    private void submitSmallJobsFor(int seconds, int rate, int run) {
        for (int elapsed = 0; elapsed < seconds; elapsed += MINUTE) {
            List<String> ended = small.keySet().stream()
                    .filter(name -> cluster.job(name).phase().equals("Completed"))
                    .toList();
            ended.forEach(cluster::deleteJob);
            ended.forEach(small::remove);
            for (long count = waiting().count(); count < rate; count++) {
                String name = "small" + submitted++;
                small.put(name, cluster.now());
                cluster.add(gpuJob(name, "b", 1, run));
            }
            cluster.runUntilIdle();
            long used = Stream.of("a", "b")
                    .mapToLong(name -> cluster.invariants().usedBy(cluster.queue(name), GPU))
                    .sum();
            idle.add(waiting().findAny().isPresent() ? gpus - used : 0);
            cluster.advanceSeconds(MINUTE);
            waiting()
                    .forEach(name -> longestWait = Math.max(
                            longestWait,
                            Duration.between(small.get(name), cluster.now()).toSeconds()));
        }
    }

    private Stream<String> waiting() {
        return small.keySet().stream().filter(name -> !hasStarted(name));
    }

    private boolean hasStarted(String job) {
        return cluster.podsOf(job).stream().anyMatch(pod -> pod.node != null);
    }

    /** The largest part of the pool's time that was idle in any day. */
    private double worstDailyIdleFraction() {
        long sum = 0;
        long most = 0;
        for (int minute = 0; minute < idle.size(); minute++) {
            sum += idle.get(minute) - (minute < DAY / MINUTE ? 0 : idle.get(minute - DAY / MINUTE));
            most = Math.max(most, sum);
        }
        return (double) most * MINUTE / DAY / gpus;
    }

    @ParameterizedTest(name = "estimate {0}, {1} GPUs for long, restarts {2}")
    @CsvSource({"true,1,false", "false,1,false", "true,1,true", "false,1,true", "false,24,false", "true,31,false"})
    void smallJobsRunWhileTheGangsStartIsFarOffAndTheGangFollowsTheLongJob(
            boolean estimate, int size, boolean restarts) {
        // After the long job, past use would make it the turn of the small jobs' queue.
        cluster.configure(SchedulerConfigs.withoutFairshare(SchedulerConfig.BUILT_IN));
        nodes(4, 8);
        JobWrapper longJob = gpuJob("long", "a", size, 30 * DAY);
        JobWrapper gang = gpuJob("gang", "a", 32, 10 * MINUTE);
        cluster.add(estimate ? longJob.runningEstimate(30 * DAY) : longJob)
                .runUntilIdle()
                .add(gang);

        submitSmallJobsFor(2 * HOUR, 4, 10 * MINUTE);
        assertThat(gang.message()).contains("suspended until the long-running pods in its way have ended");
        for (int day = 0; day < 29; day++) {
            (restarts ? cluster.restartScheduler() : cluster).advanceSeconds(DAY - 2 * MINUTE);
            submitSmallJobsFor(2 * MINUTE, 1, 10 * MINUTE);
        }
        cluster.advanceSeconds(DAY - 3 * HOUR);
        submitSmallJobsFor(59 * MINUTE, 4, 10 * MINUTE);
        assertThat(hasStarted("gang")).isFalse();
        submitSmallJobsFor(11 * MINUTE, 4, 10 * MINUTE);

        assertThat(hasStarted("gang")).isTrue();
        assertThat(gang.annotations).doesNotContainKey(Keys.HOLD);
        submitSmallJobsFor(20 * MINUTE, 4, 10 * MINUTE);
        assertThat(longestWait).isLessThan(HOUR);
        assertThat(worstDailyIdleFraction()).isLessThan(0.1);
    }

    @Test
    void theSameHoldsForACapabilityThatTwoQueuesShare() {
        nodes(1, 16);
        cluster.add(
                queue("team").capability(GPU, 8),
                queue("a").parent("team"),
                queue("b").parent("team"));
        cluster.add(gpuJob("long", "a", 1, 5 * HOUR)).runUntilIdle().add(gpuJob("gang", "a", 8, 10 * MINUTE));

        submitSmallJobsFor(5 * HOUR + 10 * MINUTE, 1, 10 * MINUTE);

        assertThat(cluster.runningPods("gang")).hasSize(8);
        assertThat(longestWait).isLessThan(HOUR);
    }

    @Test
    void aSecondLongJobThatOvertookTheGangDoesNotStopTheSmallOnesEither() {
        nodes(1, 8);
        cluster.add(gpuJob("long", "a", 1, 4 * HOUR)).runUntilIdle().add(gpuJob("gang", "a", 8, 10 * MINUTE));
        submitSmallJobsFor(HOUR, 1, 10 * MINUTE);
        cluster.add(gpuJob("later", "a", 1, 7 * HOUR));

        submitSmallJobsFor(7 * HOUR + 20 * MINUTE, 1, 10 * MINUTE);

        assertThat(hasStarted("gang")).isTrue();
        assertThat(longestWait).isLessThan(HOUR);
    }

    @Test
    void smallJobsThatAllEndTogetherAreWaitedForHoweverLongTheyRun() {
        nodes(1, 8);
        cluster.add(gpuJob("long", "a", 1, 6 * HOUR + 5 * MINUTE))
                .runUntilIdle()
                .add(gpuJob("gang", "a", 8, HOUR));

        submitSmallJobsFor(8 * HOUR + 5 * MINUTE, 8, 2 * HOUR);

        assertThat(hasStarted("gang")).isTrue();
    }

    @Test
    void aGangThatNeedsOnlySomeNodesTurnsToThoseWithoutTheLongJob() {
        nodes(2, 4);
        cluster.add(job("long", pods(1).with(GPU, 1)).inQueue("a")).runUntilIdle();
        submitSmallJobsFor(20 * MINUTE, 1, 10 * MINUTE);
        cluster.add(job("gang", pods(1).with(GPU, 4)).inQueue("a"));

        submitSmallJobsFor(2 * HOUR, 1, 10 * MINUTE);

        assertThat(cluster.runningPods("gang")).hasSize(1);
    }

    @Test
    void aBacklogOfLargeGangsIdlesATenthOfTheDayAtMostAndKeepsStarting() {
        nodes(1, 8);
        IntStream.range(0, 8).forEach(index -> submitSmallJobsFor(7 * MINUTE, 1, HOUR));
        List<JobWrapper> gangs = new ArrayList<>();
        Set<String> messages = new HashSet<>();

        for (int hour = 0; hour < 30; hour++) {
            if (gangs.isEmpty() || hasStarted(gangs.getLast().name)) {
                gangs.add(gpuJob("gang" + hour, "a", 8, MINUTE));
                cluster.add(gangs.getLast());
            }
            IntStream.range(0, 6).forEach(_ -> {
                submitSmallJobsFor(MINUTE, 1, HOUR);
                submitSmallJobsFor(9 * MINUTE, 0, HOUR);
            });
            messages.add(gangs.getLast().message());
        }

        assertThat(worstDailyIdleFraction()).isBetween(0.03, 0.1);
        assertThat(gangs).hasSizeGreaterThan(4);
        assertThat(messages).anyMatch(message -> message.contains("only a tenth of any day"));
    }

    @ParameterizedTest(name = "estimates {0}")
    @ValueSource(booleans = {true, false})
    void aGangThatLongJobsKeepOvertakingStartsWhateverThatIdles(boolean estimates) {
        nodes(1, 8);
        for (int step = 0; step < 16 && (step == 0 || !hasStarted("gang")); step++) {
            JobWrapper longJob = gpuJob("long" + step, "b", 1, DAY);
            cluster.add(estimates ? longJob.runningEstimate(DAY) : longJob).runUntilIdle();
            if (step == 0) {
                cluster.add(gpuJob("gang", "a", 8, HOUR));
            }
            for (int hour = 0; hour < 6; hour++) {
                submitSmallJobsFor(MINUTE, 1, 10 * MINUTE);
                cluster.advanceSeconds(HOUR - MINUTE);
            }
        }

        assertThat(hasStarted("gang")).as("within four days").isTrue();
    }

    @Test
    void aReservationThatReclaimKeepsOverridingDoesNotOverdrawTheBudget() {
        nodes(1, 8);
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION);
        submitSmallJobsFor(10 * MINUTE, 1, 10 * MINUTE);
        cluster.add(gpuJob("gang", "a", 8, HOUR));

        submitSmallJobsFor(DAY, 2, 10 * MINUTE);

        assertThat(worstDailyIdleFraction()).isLessThan(0.101);
    }

    @Test
    void aJobThatKeepsRaisingItsEstimateDoesNotKeepThePoolIdle() {
        nodes(1, 8);
        JobWrapper longJob = gpuJob("long", "a", 1, 5 * HOUR);
        cluster.add(longJob).runUntilIdle().add(gpuJob("gang", "a", 8, HOUR));

        for (int elapsed = 0; elapsed < 5 * HOUR; elapsed += 20 * MINUTE) {
            cluster.add(longJob.runningEstimate(elapsed + 30 * MINUTE));
            submitSmallJobsFor(20 * MINUTE, 1, 10 * MINUTE);
        }
        submitSmallJobsFor(11 * MINUTE, 1, 10 * MINUTE);

        assertThat(longestWait).isLessThan(HOUR);
        assertThat(hasStarted("gang")).isTrue();
    }

    @Test
    void aReservationOfCpuCapabilityThatKeepsAGpuJobWaitingIsSuspended() {
        nodes(1, 2);
        cluster.add(queue("capped").capability("cpu", 4))
                .add(job("long", pods(2)).inQueue("capped"))
                .advanceSeconds(1)
                .add(job("large", pods(3)).inQueue("capped"))
                .advanceSeconds(11 * MINUTE)
                .add(job("gpu", pods(1).with(GPU, 1)).inQueue("capped"))
                .advanceSeconds(MINUTE);
        assertThat(cluster.runningPods("gpu")).isEmpty();

        assertThat(cluster.advanceSeconds(HOUR).runningPods("gpu")).hasSize(1);
    }
}

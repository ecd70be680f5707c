package io.merapi.scheduler.runlimit;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withArguments;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which limit a job gets from runTime.default and runTime.max, what counts towards it, and what happens at it. */
class RunTimeLimitTest {
    private final SchedulerFixture cluster = new SchedulerFixture().addNodes(4, 1);

    /** The group of another system, whose operator replaces every pod that goes. */
    static JobWrapper group(String name, int pods) {
        return job(name, pods(pods)).owner(PodOwner.CREATES_PODS_AT_ONCE);
    }

    static void assertEndedIn(SchedulerFixture cluster, int seconds, String job) {
        assertThat(cluster.advanceSeconds(seconds - 1).runningPods(job))
                .as("a second before the limit")
                .isNotEmpty();
        assertThat(cluster.advanceSeconds(1).runningPods(job))
                .as("at the limit")
                .isEmpty();
    }

    private SchedulerFixture runTime(String fields) {
        return cluster.queuePolicy("default", "{'runTime': {%s}}".formatted(fields));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "'default': '100s', 'max': '500s' |      |      | 100 | the default of queue \"default\"",
                "'default': '100s', 'max': '500s' |      | 50s  | 100 | the default of queue \"default\"",
                "'default': '100s', 'max': '500s' |      | 200s | 200 | its running estimate",
                "'default': '100s', 'max': '500s' |      | 900s | 500 | the most that queue \"default\" allows",
                "'default': '100s', 'max': '500s' | 40s  | 200s | 40  | its merapi.io/active-deadline",
                "'default': '100s', 'max': '500s' | 900s |      | 500 | the most that queue \"default\" allows",
                "'default': '100s', 'max': '500s' | soon |      | 100 | the default of queue \"default\"",
                "'max': '500s'                    |      | 50s  | 500 | the most that queue \"default\" allows",
                "'default': '100s'                | 900s |      | 900 | its merapi.io/active-deadline"
            })
    void theLimitIsTheStatedOneOrElseTheLargerOfDefaultAndEstimateUpToTheMax(
            String policy, String stated, String estimate, int seconds, String origin) {
        JobWrapper job = group("j", 2);
        if (stated != null) {
            job.annotated(Keys.ACTIVE_DEADLINE, stated);
        }
        if (estimate != null) {
            job.annotated(Keys.RUNNING_ESTIMATE, estimate);
        }
        runTime(policy).add(job).runUntilIdle();

        assertEndedIn(cluster, seconds, "j");
        assertThat(cluster.evictions()).singleElement().satisfies(evict -> {
            assertThat(evict.pods()).hasSize(2);
            assertThat(evict.message()).contains(origin);
        });
    }

    @Test
    void anAncestorsMaxCapsAChildsLongerOne() {
        cluster.add(queue("org"), queue("team").parent("org"))
                .queuePolicy("org", "{'runTime': {'max': '100s'}}")
                .queuePolicy("team", "{'runTime': {'default': '1h', 'max': '2h'}}")
                .add(group("j", 1).inQueue("team"))
                .runUntilIdle();

        assertEndedIn(cluster, 100, "j");
    }

    @Test
    void theWarningComesOnceAndAheadOfTheEnd() {
        JobWrapper job = group("j", 2);
        runTime("'default': '1000s', 'max': '1h'").add(job).advanceSeconds(899);
        assertThat(job.reason()).isEqualTo("GangPlaced");

        List<Effect> effects = cluster.effectsOf(
                () -> cluster.advanceSeconds(1).restartScheduler().advanceSeconds(90));

        assertThat(job.reason()).isEqualTo("DeadlineApproaching");
        assertThat(job.message())
                .isEqualTo("the job will be ended at 2026-01-01T00:16:40Z, when it reaches its time limit of 16m40s"
                        + " (the default of queue \"default\"); the annotation merapi.io/active-deadline can raise"
                        + " that to 1h0m0s");
        assertThat(effects)
                .filteredOn(Effect.RecordPodGroupWarning.class::isInstance)
                .hasSize(1);
        assertThat(effects)
                .filteredOn(Effect.RecordPodWarning.class::isInstance)
                .hasSize(2);
    }

    @Test
    void thePolicySetsHowEarlyTheWarningComes() {
        JobWrapper job = group("j", 1);
        runTime("'max': '1000s', 'warnBefore': '600s'").add(job).advanceSeconds(400);

        assertThat(job.reason()).isEqualTo("DeadlineApproaching");
    }

    @ParameterizedTest
    @ValueSource(ints = {895, 5000})
    void aWarningThatAnOutageDelaysStillLeavesTimeToAct(int outage) {
        JobWrapper job = group("j", 2);
        runTime("'default': '1000s', 'max': '10h'").add(job).advanceSeconds(100);

        cluster.stopSchedulerFor(Duration.ofSeconds(outage)).runUntilIdle();

        assertThat(job.reason()).isEqualTo("DeadlineApproaching");
        assertThat(job.message()).contains("when it is past its time limit of 16m40s");
        assertEndedIn(cluster.advanceSeconds(40).restartScheduler(), 60, "j");
    }

    @Test
    void aJobThatWasWarnedBeforeAnOutageGetsNoMoreTime() {
        runTime("'max': '1000s'").add(group("j", 2)).advanceSeconds(950);

        cluster.stopSchedulerFor(Duration.ofSeconds(100)).runUntilIdle();

        assertThat(cluster.runningPods("j")).isEmpty();
    }

    @Test
    void aJobThatLosesItsAnnotationIsWarnedAndCanStateItAgain() {
        JobWrapper job = group("j", 2).annotated(Keys.ACTIVE_DEADLINE, "3000s");
        runTime("'default': '1000s', 'max': '1h'").add(job).advanceSeconds(2000);
        job.annotations.remove(Keys.ACTIVE_DEADLINE);

        cluster.add(job).advanceSeconds(99);
        assertThat(job.reason()).isEqualTo("DeadlineApproaching");

        assertEndedIn(cluster.add(job.annotated(Keys.ACTIVE_DEADLINE, "3000s")), 901, "j");
    }

    @Test
    void aJobThatStoppedDuringAnOutageIsNotEndedForTheOutage() {
        JobWrapper job = group("j", 1);
        runTime("'max': '1000s'").add(job).advanceSeconds(100);
        job.tasks.getFirst().replicas = 0;
        cluster.podsOf("j").forEach(cluster::delete);
        cluster.stopSchedulerFor(Duration.ofSeconds(5000)).runUntilIdle();
        job.tasks.getFirst().replicas = 1;

        cluster.add(job).runUntilIdle();

        assertThat(job.reason()).isEqualTo("DeadlineApproaching");
        assertEndedIn(cluster, 100, "j");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDeletedJobKeepsTheGracePeriodThatItsRaisedLimitAllows(boolean restarts) {
        JobWrapper job = group("j", 1).gracePeriod(1800);
        runTime("'default': '100s', 'max': '10h'").add(job).advanceSeconds(50);
        cluster.add(job.annotated(Keys.ACTIVE_DEADLINE, "5h")).advanceSeconds(1000);
        cluster.terminate(cluster.pod("j-w-0")).deletePodGroup("j").runUntilIdle();
        if (restarts) {
            cluster.restartScheduler();
        }

        assertThat(cluster.effectsOf(() -> cluster.advanceSeconds(1700)))
                .noneMatch(Effect.EndGracePeriod.class::isInstance);
    }

    @Test
    void aRunningJobCostsNoWrites() {
        runTime("'max': '10h'").add(group("j", 2)).advanceSeconds(15);

        assertThat(cluster.effectsOf(
                        () -> cluster.advanceSeconds(3600).restartScheduler().advanceSeconds(3600)))
                .isEmpty();
    }

    @Test
    void replacementPodsWaitWithTheReasonUntilTheLimitIsRaised() {
        JobWrapper job = group("j", 2);
        runTime("'default': '100s', 'max': '1h'")
                .add(job)
                .advanceSeconds(200)
                .restartScheduler()
                .advanceSeconds(200);

        assertThat(job.reason()).isEqualTo("DeadlineExceeded");
        assertThat(cluster.podsOf("j")).hasSize(2).allSatisfy(pod -> {
            assertThat(pod.node).isNull();
            assertThat(pod.reason()).isEqualTo("DeadlineExceeded");
        });
        assertThat(cluster.add(job("next", pods(4))).runUntilIdle().runningPods("next"))
                .hasSize(4);

        cluster.deleteJob("next")
                .add(job.annotated(Keys.ACTIVE_DEADLINE, "150s"))
                .runUntilIdle();
        assertEndedIn(cluster, 50, "j");
    }

    @Test
    void aVcjobIsLeftToItsControllerForHalfAMinute() {
        JobWrapper job = job("j", pods(2));
        runTime("'max': '100s'").add(job).advanceSeconds(100);

        assertThat(job.reason()).isEqualTo("DeadlineExceeded");
        assertEndedIn(cluster, 30, "j");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void neitherWaitingNorTheTimeAfterAnEvictionCounts(boolean restarts) {
        runTime("'max': '1000s'")
                .configure(WITH_PREEMPTION)
                .add(job("first", pods(4)).runsFor(500))
                .runUntilIdle()
                .add(group("j", 4))
                .advanceSeconds(800)
                .add(job("urgent", pods(4)).priority("high").runsFor(900))
                .advanceSeconds(450);
        assertThat(cluster.runningPods("j")).isEmpty();
        if (restarts) {
            cluster.restartScheduler();
        }
        cluster.advanceSeconds(450);

        assertEndedIn(cluster, 700, "j");
    }

    @Test
    void aCrashBetweenTheBindAndTheStatusWriteLosesNothing() {
        JobWrapper job = group("j", 2);
        runTime("'max': '100s'").add(job).advanceSeconds(40);
        job.annotations.remove(Keys.RUN_TIME);
        cluster.add(job).restartScheduler();

        assertEndedIn(cluster, 60, "j");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aNewPolicyEndsNoRunThatBeganBeforeIt(boolean restarts) {
        cluster.add(group("old", 2)).advanceSeconds(10);
        runTime("'max': '100s'").add(group("new", 1));
        if (restarts) {
            cluster.restartScheduler();
        }

        assertEndedIn(cluster.runUntilIdle(), 100, "new");
        cluster.delete(cluster.pod("old-w-0")).advanceSeconds(1000).restartScheduler();
        assertThat(cluster.advanceSeconds(1000).runningPods("old")).hasSize(2);

        cluster.podsOf("old").forEach(cluster::delete);
        assertEndedIn(cluster.runUntilIdle(), 100, "old");
    }

    @Test
    void aJobKeepsTheLongestLimitThatItHasHad() {
        runTime("'max': '100s'").add(group("j", 2)).advanceSeconds(95);
        runTime("'max': '500s'").advanceSeconds(105);
        assertThat(cluster.job("j").reason()).isEqualTo("GangPlaced");
        runTime("'max': '10s'").advanceSeconds(100).restartScheduler();
        cluster.podsOf("j").forEach(cluster::delete);

        assertEndedIn(cluster.runUntilIdle(), 200, "j");
    }

    @Test
    void aDeletedPolicyLiftsTheLimitForGood() {
        runTime("'max': '100s'").add(group("j", 2)).advanceSeconds(50);
        cluster.delete(QueuePolicy.class, "default").advanceSeconds(100);
        runTime("'max': '100s'").restartScheduler().advanceSeconds(1000);

        assertThat(cluster.evictions()).isEmpty();
    }

    @Test
    void aPolicyThatCannotBeReadDoesNotLiftTheLimit() {
        runTime("'max': '100s'").add(group("j", 2)).advanceSeconds(50);

        assertEndedIn(runTime("'max': '3 days'"), 50, "j");
    }

    @Test
    void theLimitServesAsTheEstimateForStartTimesAndBackfill() {
        JobWrapper gang = job("gang", pods(4));
        runTime("'default': '1200s', 'max': '1h'")
                .configure(withArguments(SchedulerConfig.BUILT_IN, "allocate", "reservation.after: 1m"))
                .add(group("long", 3))
                .runUntilIdle()
                .add(gang)
                .advanceSeconds(70)
                .add(group("slow", 1), group("quick", 1).annotated(Keys.ACTIVE_DEADLINE, "1000s"))
                .advanceSeconds(10);

        assertThat(gang.annotations).containsEntry(Keys.ESTIMATED_START, "2026-01-01T00:20:00Z");
        assertThat(cluster.runningPods("slow")).isEmpty();
        assertThat(cluster.runningPods("quick")).hasSize(1);
        assertThat(cluster.advanceSeconds(1120).runningPods("gang")).hasSize(4);
    }

    @Test
    void aBackfilledJobCannotKeepReservedNodesByRaisingItsLimit() {
        JobWrapper quick = group("quick", 1).annotated(Keys.ACTIVE_DEADLINE, "1000s");
        runTime("'default': '1200s', 'max': '10h'")
                .configure(withArguments(WITH_PREEMPTION, "allocate", "reservation.after: 1m"))
                .add(group("long", 3))
                .runUntilIdle()
                .add(job("gang", pods(4)))
                .advanceSeconds(70)
                .add(quick)
                .advanceSeconds(10);
        assertThat(cluster.runningPods("quick")).hasSize(1);

        cluster.add(quick.annotated(Keys.ACTIVE_DEADLINE, "10h")).advanceSeconds(1500);

        assertThat(cluster.runningPods("gang")).hasSize(4);
    }

    @Test
    void aLimitOfDaysDoesNotStopALargeGangFromReservingAmongShortJobs() {
        runTime("'max': '72h'").configure(withArguments(SchedulerConfig.BUILT_IN, "allocate", "reservation.after: 1m"));
        for (int index = 0; index < 40; index++) {
            cluster.add(job("short-" + index, pods(1)).runsFor(100 + 37 * (index % 4)));
            if (index == 3) {
                cluster.runUntilIdle().add(job("gang", pods(4))).advanceSeconds(1);
            }
        }

        assertThat(cluster.advanceSeconds(300).runningPods("gang")).hasSize(4);
    }
}

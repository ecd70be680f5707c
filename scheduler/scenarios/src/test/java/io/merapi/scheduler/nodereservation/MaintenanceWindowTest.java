package io.merapi.scheduler.nodereservation;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.nodereservation.ReservedRack.HOUR;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.nodereservation.NodeReservationStatus;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MaintenanceWindowTest {
    private static final String WINDOW =
            "NodeReservation \"firmware\" (maintenance, from 2026-01-01T10:00:00Z to 2026-01-01T12:00:00Z)";

    private final ReservedRack rack = new ReservedRack();
    private final SchedulerFixture cluster = rack.cluster;

    @Test
    void shortJobsFillTheTimeBeforeAndLongOnesGoElsewhere() {
        rack.reserve("firmware", 10, 12)
                .add(job("fits", pods(4)).runningEstimate(10 * HOUR))
                .add(job("long", pods(4)).runningEstimate(10 * HOUR + 1))
                .runUntilIdle();

        assertThat(cluster.nodesOf("fits")).hasSize(4).containsOnly("racked");
        assertThat(cluster.nodesOf("long")).hasSize(4).containsOnly("open");
        assertThat(rack.status("firmware"))
                .isEqualTo(new NodeReservationStatus("Draining", "2026-01-01T12:00:00Z", 1, 0, null));
    }

    @Test
    void aGangThatNeedsTheNodesNamesTheWindowAndStartsAtItsEnd() {
        rack.reserve("firmware", 10, 12)
                .add(job("wide", pods(8)).runningEstimate(20 * HOUR))
                .advanceSeconds(10);

        assertThat(cluster.job("wide").reason()).isEqualTo("NodeReserved");
        assertThat(cluster.job("wide").message())
                .isEqualTo("it needs nodes of " + WINDOW
                        + ", and it would not end before the start; expected to start by 2026-01-01T12:00:00Z");
        cluster.assertSteadyState().advanceSeconds(12 * HOUR - 90);
        assertThat(cluster.runningPods("wide")).isEmpty();
        assertThat(rack.status("firmware").phase()).isEqualTo("Active");

        cluster.advanceSeconds(6);

        assertThat(cluster.runningPods("wide")).hasSize(8);
        assertThat(rack.status("firmware").phase()).isEqualTo("Ended");
        cluster.assertSteadyState();
    }

    @Test
    void aJobThatCouldRunElsewhereWaitsForRoomThereAndNamesTheWindow() {
        rack.reserve("firmware", 10, 12)
                .add(job("first", pods(4)), job("second", pods(4)))
                .advanceSeconds(10);

        assertThat(cluster.job("second").reason()).isEqualTo("NotEnoughResources");
        assertThat(cluster.job("second").message())
                .contains(WINDOW + ", and with no running estimate it is taken to run for 24h0m0s");

        cluster.completePods("first").runUntilIdle();
        assertThat(cluster.nodesOf("second")).hasSize(4).containsOnly("open");
    }

    @Test
    void aQueuesLimitOnRunTimeStandsInForAnEstimate() {
        rack.reserve("firmware", 10, 12).add(job("wide", pods(8))).advanceSeconds(10);
        assertThat(cluster.job("wide").reason()).isEqualTo("NodeReserved");

        cluster.queuePolicy("default", "{'runTime': {'default': '4h'}}").advanceSeconds(10);

        assertThat(cluster.runningPods("wide")).hasSize(8);
    }

    @Test
    void onlyWhatIsLeftOfALimitCounts() {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION)
                .queuePolicy("default", "{'runTime': {'max': '6h'}}")
                .add(job("wide", pods(8)))
                .advanceSeconds(5 * HOUR);
        rack.reserve("firmware", 8, 12)
                .add(job("urgent", pods(8))
                        .priority("high")
                        .runningEstimate(HOUR)
                        .runsFor(HOUR))
                .advanceSeconds(600);
        assertThat(cluster.runningPods("urgent")).hasSize(8);

        cluster.restartScheduler().advanceSeconds(HOUR);

        assertThat(cluster.runningPods("wide")).hasSize(8);
    }

    @Test
    void aDeadlineCountsInAQueueWithoutAPolicy() {
        rack.reserve("firmware", 10, 12)
                .add(job("batch", pods(8))
                        .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE)
                        .annotated(Keys.WORKLOAD_DEADLINE, "600s"))
                .advanceSeconds(10);

        assertThat(cluster.runningPods("batch")).hasSize(8);
    }

    @ParameterizedTest
    @CsvSource({"9, 8", "10, 7"})
    void aGangThatIsOnTheNodesAnywayGetsALostPodBackUntilTheStart(int hours, int running) {
        cluster.add(job("old", pods(8))).runUntilIdle();
        rack.reserve("firmware", 10, 12).advanceSeconds(hours * HOUR);

        cluster.delete(cluster.podsOf("old").get(cluster.nodesOf("old").indexOf("racked")))
                .advanceSeconds(60);

        assertThat(cluster.runningPods("old")).hasSize(running);
    }

    @Test
    void aLostPodDoesNotBringAGangOntoTheNodes() {
        rack.reserve("firmware", 10, 12).add(job("long", pods(4))).advanceSeconds(10);

        cluster.delete(cluster.podsOf("long").getFirst()).advanceSeconds(60);

        assertThat(cluster.nodesOf("long")).hasSize(4).containsOnly("open");
    }

    @Test
    void anExtraPodIsNotReplacedOnTheNodes() {
        cluster.add(job("elastic", pods(8).minAvailable(2))).runUntilIdle();
        rack.reserve("firmware", 10, 12).advanceSeconds(10);

        cluster.delete(cluster.podsOf("elastic").get(cluster.nodesOf("elastic").indexOf("racked")))
                .advanceSeconds(60);

        assertThat(cluster.runningPods("elastic")).hasSize(7);
    }

    @Test
    void aGangThatCouldNeverFitSaysSoAndNotTheWindow() {
        rack.reserve("firmware", 10, 12).add(job("huge", pods(9))).runUntilIdle();

        assertThat(cluster.job("huge").reason()).isEqualTo("GangTooLarge");
    }

    @Test
    void aDistantWindowIdlesNothingUntilTheAssumedRunTimeReachesIt() {
        rack.reserve("firmware", 100, 102, "'assumedRunTime': '48h'")
                .add(job("early", pods(8)).runsFor(53 * HOUR), job("late", pods(8)))
                .runUntilIdle();
        assertThat(cluster.runningPods("early")).hasSize(8);
        assertThat(rack.status("firmware").phase()).isEqualTo("Scheduled");

        cluster.advanceSeconds(54 * HOUR);

        assertThat(cluster.runningPods("early")).isEmpty();
        assertThat(cluster.job("late").reason()).isEqualTo("NodeReserved");
    }

    @Test
    void aJobThatHasWaitedTooLongToEndInTimeNoLongerStarts() {
        rack.reserve("firmware", 10, 12)
                .add(job("a", pods(8)).runningEstimate(2 * HOUR).runsFor(6 * HOUR))
                .add(job("b-five", pods(8)).runningEstimate(5 * HOUR))
                .add(job("c-three", pods(8)).runningEstimate(3 * HOUR))
                .advanceSeconds(6 * HOUR + 60);

        assertThat(cluster.job("b-five").reason()).isEqualTo("NodeReserved");
        assertThat(cluster.runningPods("c-three")).hasSize(8);
    }

    @Test
    void extraPodsAndPodsThatRequestNothingKeepOffToo() {
        TaskWrapper nothing = pods(1).nodeSelector("rack", "a");
        nothing.requests.clear();
        rack.reserve("firmware", 10, 12)
                .add(job("elastic", pods(8).minAvailable(1)))
                .add(job("best-effort", nothing).owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE))
                .advanceSeconds(10);

        assertThat(cluster.nodesOf("elastic")).hasSize(4).containsOnly("open");
        assertThat(cluster.job("elastic").message()).contains(WINDOW);
        assertThat(cluster.podsOf("best-effort").getFirst().reason()).isEqualTo("NodeReserved");
    }

    @Test
    void placeholdersAreGivenUpWhenTheJobWouldNoLongerEndInTime() {
        rack.reserve("firmware", 1, 2)
                .add(job("slow", pods(4)).runningEstimate(HOUR - 2).podCreationPaused())
                .advanceSeconds(4)
                .resumePodCreation("slow")
                .advanceSeconds(1);

        assertThat(cluster.nodesOf("slow")).hasSize(4).containsOnly("open");
    }

    @Test
    void nobodyIsPreemptedFromNodesThatThePreemptorMayNotUse() {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION)
                .add(job("low", pods(4).nodeSelector("rack", "a")))
                .runUntilIdle();
        rack.reserve("firmware", 10, 12)
                .add(job("long", pods(8)).priority("high"))
                .add(job("barely", pods(8)).priority("high").runningEstimate(10 * HOUR - 20))
                .advanceSeconds(60);
        assertThat(cluster.evictedPods()).isEmpty();

        cluster.add(job("short", pods(8)).priority("high").runningEstimate(HOUR))
                .advanceSeconds(60);
        assertThat(cluster.runningPods("short")).hasSize(8);
    }

    @Test
    void nodesDoNotDrainForAStarvingGangThatWouldRunIntoTheWindowByThen() {
        rack.reserve("firmware", 10, 12)
                .add(job("running", pods(6)).runningEstimate(8 * HOUR))
                .runUntilIdle()
                .add(job("starving", pods(8)).runningEstimate(4 * HOUR))
                .advanceSeconds(2 * HOUR)
                .add(job("small", pods(2)).runningEstimate(7 * HOUR))
                .advanceSeconds(10);

        assertThat(cluster.job("starving").annotations).doesNotContainKey(Keys.HOLD);
        assertThat(cluster.runningPods("small")).hasSize(2);
        assertThat(cluster.job("starving").message()).endsWith("expected to start by 2026-01-01T12:00:00Z");
    }

    @Test
    void aWaitingPodIsReplacedByOneForAnotherKindOfGpuWhenAWindowIsPlanned() {
        cluster.add(
                        cluster.node("racked").with(NodeWrapper.GPU, 1),
                        cluster.node("open").with("nvidia.com/gpu", 1))
                .gpuKind("small", "{'resourceName': 'amd.com/gpu', 'memory': '8Gi'}")
                .gpuKind("large", "{'resourceName': 'nvidia.com/gpu', 'memory': '80Gi'}")
                .add(job("a", pods(1).anyGpu(4)), job("b", pods(1).anyGpu(4)), job("waiting", pods(1).anyGpu(4)))
                .advanceSeconds(10);
        rack.reserve("firmware", 10, 12)
                .advanceSeconds(10)
                .completePods("a")
                .completePods("b")
                .advanceSeconds(120);

        assertThat(cluster.nodesOf("waiting")).containsExactly("open");
    }

    @Test
    void anotherKindOfGpuIsChosen() {
        cluster.add(
                        cluster.node("racked").with(NodeWrapper.GPU, 1),
                        cluster.node("open").with("nvidia.com/gpu", 1))
                .gpuKind("small", "{'resourceName': 'amd.com/gpu', 'memory': '8Gi'}")
                .gpuKind("large", "{'resourceName': 'nvidia.com/gpu', 'memory': '80Gi'}");
        rack.reserve("firmware", 10, 12).add(job("any", pods(1).anyGpu(4))).advanceSeconds(10);

        assertThat(cluster.nodesOf("any")).containsExactly("open");
    }

    @ParameterizedTest
    @CsvSource({"deleted", "postponed", "relabeled"})
    void waitingJobsAreTriedAgainWhenItIs(String change) {
        rack.reserve("firmware", 10, 12).add(job("wide", pods(8))).advanceSeconds(10);
        assertThat(cluster.runningPods("wide")).isEmpty();

        switch (change) {
            case "deleted" -> cluster.delete(NodeReservation.class, "firmware");
            case "postponed" -> rack.reserve("firmware", 100, 102);
            default -> cluster.add(cluster.node("racked").label("rack", "b"));
        }
        cluster.runUntilIdle();

        assertThat(cluster.runningPods("wide")).hasSize(8);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "'start': '2026-01-01T00:00:00Z', 'duration': '1h' | spec.nodeSelector: needs",
                "'nodeSelector': {}, 'start': '2026-01-01T00:00:00Z', 'duration': '1h' | spec.nodeSelector: needs",
                "'nodeSelector': {'matchLabels': {'rack': 'a'}}, 'start': 'today', 'duration': '1h' | spec.start",
                "'nodeSelector': {'matchLabels': {'rack': 'a'}}, 'start': '2026-01-01T00:00:00Z', 'duration': '2d' | spec.duration",
                "'nodeSelector': {'matchExpressions': [{'key': 'rack', 'operator': 'NotIn'}]}, 'start': '2026-01-01T00:00:00Z', 'duration': '1h' | needs some",
                "'nodeSelector': 'all' | spec: Cannot"
            })
    void aMalformedOneSaysSoAndHasNoEffect(String spec, String fault) {
        rack.apply("bad", "{" + spec + "}").add(job("wide", pods(8))).runUntilIdle();

        assertThat(cluster.runningPods("wide")).hasSize(8);
        assertThat(rack.status("bad").phase()).isEqualTo("Invalid");
        assertThat(rack.status("bad").message()).contains(fault);
        cluster.assertSteadyState();
    }
}

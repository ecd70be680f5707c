package io.merapi.scheduler.nodereservation;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.nodereservation.ReservedRack.HOUR;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.Test;

class NodeBookingTest {
    private static final String FOR_VISION = "'queues': ['vision']";

    private final ReservedRack rack = new ReservedRack();
    private final SchedulerFixture cluster =
            rack.cluster.add(queue("vision"), queue("interns").parent("vision"), queue("speech"));

    private static JobWrapper onTheRack(String name, String queue, int pods) {
        return job(name, pods(pods).nodeSelector("rack", "a")).inQueue(queue);
    }

    @Test
    void queuesBelowTheBookedOneUseTheNodesFirstAndOthersNotAtAll() {
        rack.reserve("demo", 0, 12, FOR_VISION)
                .add(job("own", pods(2)).inQueue("interns"))
                .add(job("other", pods(6).minAvailable(1)).inQueue("speech").runningEstimate(1))
                .advanceSeconds(10);

        assertThat(cluster.nodesOf("own")).containsExactly("racked", "racked");
        assertThat(cluster.nodesOf("other")).hasSize(4).containsOnly("open");
        assertThat(cluster.job("other").message()).contains("NodeReservation \"demo\" (booked for queue vision, from");
    }

    @Test
    void othersRunOnUntilTheBookedQueueNeedsTheirRoom() {
        cluster.add(cluster.queue("speech").guarantee("cpu", 8).weight(100))
                .add(job("other", pods(8).minAvailable(1)).inQueue("speech"))
                .runUntilIdle();
        rack.reserve("demo", 1, 12, FOR_VISION).advanceSeconds(2 * HOUR);
        assertThat(cluster.evictedPods()).isEmpty();

        cluster.add(job("own", pods(3)).inQueue("vision")).advanceSeconds(60);

        assertThat(cluster.nodesOf("own")).hasSize(3).containsOnly("racked");
        assertThat(cluster.evictedPods()).hasSize(3);
        assertThat(cluster.evictions().getFirst().message()).contains("a NodeReservation books its nodes");
    }

    @Test
    void aWaitingJobEvictsAtTheStartEvenWithoutTheReclaimAction() {
        cluster.configure("actions: enqueue, allocate\ntiers: [{plugins: [{name: gang}, {name: predicates}]}]")
                .add(job("other", pods(8)).inQueue("speech"))
                .runUntilIdle();
        rack.reserve("demo", 1, 12, FOR_VISION)
                .add(onTheRack("own", "vision", 4))
                .advanceSeconds(HOUR - 1);
        assertThat(cluster.evictedPods()).isEmpty();

        cluster.advanceSeconds(60);

        assertThat(cluster.runningPods("own")).hasSize(4);
        assertThat(cluster.runningPods("other")).isEmpty();
    }

    @Test
    void aJobThatRanBeforeTheBookingWasMadeKeepsItsProtection() {
        cluster.add(onTheRack("other", "speech", 4).annotated(Keys.PREEMPTABLE, "false"))
                .advanceSeconds(10);
        rack.reserve("demo", 1, 12, FOR_VISION)
                .add(onTheRack("own", "vision", 4))
                .advanceSeconds(2 * HOUR);

        assertThat(cluster.evictedPods()).isEmpty();
        assertThat(cluster.job("own").message()).contains("protected by volcano.sh/preemptable: false");
    }

    @Test
    void aMinimumRunThatBeganBeforeTheBookingWasMadeIsWaitedFor() {
        cluster.queuePolicy("speech", "{'runTime': {'protected': '3h'}}")
                .add(onTheRack("other", "speech", 4))
                .advanceSeconds(10);
        rack.reserve("demo", 1, 12, FOR_VISION)
                .add(onTheRack("own", "vision", 1))
                .advanceSeconds(2 * HOUR);
        assertThat(cluster.job("own").message()).contains("runTime.protected");

        cluster.advanceSeconds(HOUR + 60);

        assertThat(cluster.runningPods("own")).hasSize(1);
    }

    @Test
    void anotherQueuesUnusedGuaranteeDoesNotIdleBookedNodes() {
        cluster.add(cluster.queue("speech").guarantee("cpu", 8));

        rack.reserve("demo", 0, 12, FOR_VISION)
                .add(job("own", pods(4)).inQueue("vision"))
                .advanceSeconds(60);

        assertThat(cluster.nodesOf("own")).hasSize(4).containsOnly("racked");
    }

    @Test
    void theBookedQueueIsNotReclaimedFromOnItsNodes() {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION)
                .add(cluster.queue("speech").weight(100));
        rack.reserve("demo", 0, 12, FOR_VISION)
                .add(job("own", pods(8).minAvailable(1)).inQueue("vision"))
                .advanceSeconds(60)
                .add(job("other", pods(8).minAvailable(1)).inQueue("speech"))
                .advanceSeconds(HOUR);

        assertThat(cluster.nodesOf("own")).filteredOn("racked"::equals).hasSize(4);
        assertThat(cluster.nodesOf("other")).isNotEmpty().containsOnly("open");
    }

    @Test
    void aFalseEstimateDoesNotKeepBookedNodes() {
        rack.reserve("demo", 1, 12, FOR_VISION)
                .advanceSeconds(10)
                .add(onTheRack("other", "speech", 4)
                        .annotated(Keys.PREEMPTABLE, "false")
                        .runningEstimate(60))
                .advanceSeconds(10)
                .add(onTheRack("own", "vision", 4))
                .advanceSeconds(HOUR + 60);

        assertThat(cluster.runningPods("own")).hasSize(4);
    }

    @Test
    void evictRunningSparesTheBookedQueues() {
        cluster.add(onTheRack("own", "vision", 2), onTheRack("other", "speech", 2))
                .runUntilIdle();
        rack.reserve("demo", 1, 12, FOR_VISION, "'evictRunning': true").advanceSeconds(HOUR + 60);

        assertThat(cluster.evictedPods()).containsExactlyInAnyOrder("other-w-0", "other-w-1");
    }

    @Test
    void maintenanceKeepsOutTheBookedQueuesToo() {
        rack.reserve("demo", 0, 12, FOR_VISION);
        rack.reserve("firmware", 2, 3).add(onTheRack("own", "vision", 1)).advanceSeconds(3 * HOUR - 1);
        assertThat(cluster.job("own").message()).contains("\"firmware\"").doesNotContain("\"demo\"");

        cluster.advanceSeconds(2);

        assertThat(cluster.runningPods("own")).hasSize(1);
    }

    @Test
    void twoBookingsShareTheNodesWhileTheyOverlap() {
        rack.reserve("first", 0, 4, FOR_VISION);
        rack.reserve("second", 2, 8, "'queues': ['speech']")
                .add(onTheRack("sees", "vision", 1).runningEstimate(3 * HOUR), onTheRack("speaks", "speech", 1))
                .advanceSeconds(2 * HOUR - 1);
        assertThat(cluster.cpuUsedBy("vision", "speech")).containsExactly(1L, 0L);

        cluster.advanceSeconds(2);

        assertThat(cluster.cpuUsedBy("vision", "speech")).containsExactly(1L, 1L);
    }

    @Test
    void theNextBookingStopsOnlyJobsThatSayTheyWouldRunIntoIt() {
        rack.reserve("first", 0, 4, FOR_VISION);
        rack.reserve("second", 4, 8, "'queues': ['speech']")
                .add(
                        onTheRack("unknown", "vision", 1),
                        onTheRack("long", "vision", 1).runningEstimate(5 * HOUR))
                .advanceSeconds(10);

        assertThat(cluster.runningPods("unknown")).hasSize(1);
        assertThat(cluster.job("long").message()).contains("\"second\"");
    }

    @Test
    void anUnknownQueueIsWarnedOfUntilItExists() {
        rack.reserve("demo", 0, 12, "'queues': ['vison']").runUntilIdle();
        assertThat(rack.status("demo").message())
                .startsWith("queue \"vison\" does not exist")
                .contains("\"vision\"");

        cluster.add(queue("vison")).advanceSeconds(10);

        assertThat(rack.status("demo").message()).isNull();
    }
}

package io.merapi.scheduler.nodereservation;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.nodereservation.ReservedRack.HOUR;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a maintenance window changes the shares and guarantees of queues. */
class SharesAroundAWindowTest {
    private final ReservedRack rack = new ReservedRack();
    private final SchedulerFixture cluster = rack.cluster;

    @ParameterizedTest
    @CsvSource({"0", "1"})
    void aDistantWindowChangesNobodysShare(int gpus) {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION)
                .add(
                        cluster.node("racked").with(NodeWrapper.GPU, 4),
                        cluster.node("open").with(NodeWrapper.GPU, 4))
                .add(queue("a"), queue("b"))
                .add(job("first", pods(4).with(NodeWrapper.GPU, gpus).nodeSelector("rack", "a"))
                        .inQueue("a"))
                .runUntilIdle()
                .add(job("second", pods(8).with(NodeWrapper.GPU, gpus).minAvailable(1))
                        .inQueue("b"))
                .advanceSeconds(HOUR);
        assertThat(cluster.cpuUsedBy("a", "b")).containsExactly(4L, 4L);

        rack.reserve("firmware", 100, 102).advanceSeconds(3 * HOUR);

        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void poolsOfOneGpuAreStillSharedByWeight() {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION).add(queue("a").weight(3), queue("b"));
        for (int index = 0; index < 8; index++) {
            cluster.add(NodeWrapper.node("gpu-" + index, 4)
                    .label("slot", "s" + index)
                    .with(NodeWrapper.GPU, 1));
            rack.apply(
                    "window-" + index,
                    "{'nodeSelector': {'matchLabels': {'slot': 's" + index
                            + "'}}, 'start': '2026-06-01T00:00:00Z', 'duration': '1h'}");
        }

        cluster.add(job("first", pods(8).with(NodeWrapper.GPU, 1).minAvailable(1))
                        .inQueue("a"))
                .runUntilIdle()
                .add(job("second", pods(8).with(NodeWrapper.GPU, 1).minAvailable(1))
                        .inQueue("b"))
                .advanceSeconds(600);

        assertThat(cluster.cpuUsedBy("a", "b")).containsExactly(6L, 2L);
    }

    @Test
    void poolsOfOneCpuAreStillSharedByWeight() {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION)
                .deleteNode("racked")
                .deleteNode("open")
                .add(queue("a").weight(3), queue("b"));
        for (int index = 0; index < 8; index++) {
            cluster.add(NodeWrapper.node("gpu-" + index, 1).label("slot", "s" + index));
            rack.apply(
                    "window-" + index,
                    "{'nodeSelector': {'matchLabels': {'slot': 's" + index
                            + "'}}, 'start': '2026-06-01T00:00:00Z', 'duration': '1h'}");
        }

        cluster.add(job("first", pods(8).minAvailable(1)).inQueue("a"))
                .runUntilIdle()
                .add(job("second", pods(8).minAvailable(1)).inQueue("b"))
                .advanceSeconds(600);

        assertThat(cluster.cpuUsedBy("a", "b")).containsExactly(6L, 2L);
    }

    @Test
    void queuesShareWhatIsLeft() {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION).add(queue("a"), queue("b"));
        rack.reserve("firmware", 0, 12)
                .add(job("first", pods(8).minAvailable(1)).inQueue("a"))
                .runUntilIdle()
                .add(job("second", pods(8).minAvailable(1)).inQueue("b"))
                .advanceSeconds(120);

        assertThat(cluster.cpuUsedBy("a", "b")).containsExactly(2L, 2L);
    }

    @Test
    void queuesShareTheGpusThatAreLeft() {
        cluster.configure(SchedulerConfigs.WITH_PREEMPTION)
                .add(queue("a"), queue("b"))
                .add(
                        cluster.node("racked").with(NodeWrapper.GPU, 4),
                        cluster.node("open").with(NodeWrapper.GPU, 4));
        rack.reserve("firmware", 10, 12)
                .add(job("first", pods(8).with(NodeWrapper.GPU, 1).minAvailable(1))
                        .inQueue("a"))
                .runUntilIdle()
                .add(job("second", pods(8).with(NodeWrapper.GPU, 1).minAvailable(1))
                        .inQueue("b"))
                .advanceSeconds(120);

        assertThat(cluster.cpuUsedBy("a", "b")).containsExactly(2L, 2L);
    }

    @Test
    void aGuaranteeIsKeptOnNodesThatDoNotDrain() {
        cluster.add(queue("guaranteed").guarantee("cpu", 2));
        rack.reserve("firmware", 10, 12)
                .add(job("other", pods(8).minAvailable(1)))
                .runUntilIdle()
                .add(job("own", pods(2)).inQueue("guaranteed"))
                .runUntilIdle();

        assertThat(cluster.cpuUsedBy("default", "guaranteed")).containsExactly(2L, 2L);
    }
}

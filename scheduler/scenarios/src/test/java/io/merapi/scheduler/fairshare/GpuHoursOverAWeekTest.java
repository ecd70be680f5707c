package io.merapi.scheduler.fairshare;

import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Over a week, queues with steady demand get GPU-hours within 5% of what their weights give them. */
class GpuHoursOverAWeekTest {
    private static final Duration WEEK = Duration.ofDays(7);

    private final SchedulerFixture cluster = new SchedulerFixture();
    private final SteadyDemand demand = new SteadyDemand(cluster);
    private int gpus;

    private void nodes(int count, int each) {
        gpus = count * each;
        IntStream.range(0, count)
                .forEach(index -> cluster.add(node("n" + index, 64).with(GPU, each)));
    }

    private void reclaim(boolean on) {
        cluster.configure(on ? SchedulerConfigs.WITH_PREEMPTION : SchedulerConfig.BUILT_IN);
    }

    private static Duration hours(int count) {
        return Duration.ofHours(count);
    }

    private void assertParts(Map<String, Double> expected) {
        assertParts(expected, 0.95);
    }

    private void assertParts(Map<String, Double> expected, double utilisation) {
        expected.forEach((queue, part) ->
                assertThat(demand.partOf(queue)).as("the part of " + queue).isCloseTo(part, withinPercentage(5)));
        assertThat(demand.utilisation(gpus)).as("utilisation").isGreaterThanOrEqualTo(utilisation);
    }

    @ParameterizedTest(name = "reclaim {0}, jobs of {1} and {2} hours")
    @CsvSource({"false,1,1", "true,1,1", "false,1,2", "true,3,1"})
    void oneGpuIsSharedThreeToOneWithoutEvictions(boolean reclaim, int hoursOfA, int hoursOfB) {
        reclaim(reclaim);
        nodes(1, 1);
        cluster.add(queue("a").weight(3), queue("b"));

        demand.add("a", 1, 2, hours(hoursOfA)).add("b", 1, 2, hours(hoursOfB)).run(hours(12));
        assertThat(demand.completedBy("b")).isPositive();
        demand.run(WEEK.minusHours(12));

        assertParts(Map.of("a", 0.75, "b", 0.25));
        assertThat(cluster.evictions()).isEmpty();
    }

    @ParameterizedTest(name = "reclaim {0}")
    @ValueSource(booleans = {false, true})
    void manyGpusAreSharedByWeightsThatDoNotDivideThem(boolean reclaim) {
        reclaim(reclaim);
        nodes(2, 8);
        cluster.add(queue("a").weight(4), queue("b").weight(2), queue("c"));

        demand.add("a", 1, 6, hours(8))
                .add("b", 2, 3, hours(4))
                .add("c", 1, 4, hours(12))
                .run(WEEK);

        assertParts(Map.of("a", 4 / 7.0, "b", 2 / 7.0, "c", 1 / 7.0));
    }

    @ParameterizedTest(name = "reclaim {0}, gangs of {1} of 8 GPUs, weights {2} and {3}")
    @CsvSource({"false,6,1,1", "true,6,1,1", "true,7,3,1"})
    void gangsOfMostOfTheClusterTakeTurnsWithJobsOfOneGpu(boolean reclaim, int size, int weight, int weightOfSmall) {
        reclaim(reclaim);
        nodes(2, 4);
        cluster.add(queue("large").weight(weight), queue("small").weight(weightOfSmall));

        demand.add("large", size, 2, hours(2)).add("small", 1, 8, hours(1)).run(WEEK);

        double part = (double) weight / (weight + weightOfSmall);
        assertParts(Map.of("large", part, "small", 1 - part));
        assertThat(cluster.evictions()).hasSizeLessThanOrEqualTo(1);
    }

    /** Each turn is a single gang, before which all the nodes must be emptied. Longer turns would be less exact. */
    @Test
    void gangsOfTheWholeClusterGetTheirSmallPartAtTheCostOfSomeIdling() {
        reclaim(true);
        nodes(2, 4);
        cluster.add(queue("large"), queue("small").weight(3));

        demand.add("large", 8, 2, hours(2)).add("small", 1, 8, hours(1)).run(WEEK);

        assertParts(Map.of("large", 0.25, "small", 0.75), 0.93);
    }

    @ParameterizedTest(name = "reclaim {0}")
    @ValueSource(booleans = {false, true})
    void restartsOfTheSchedulerChangeNothing(boolean reclaim) {
        reclaim(reclaim);
        nodes(1, 1);
        cluster.add(queue("a").weight(3), queue("b"));
        demand.add("a", 1, 2, hours(1)).add("b", 1, 2, hours(2));

        for (int restarts = 0; restarts < 84; restarts++) {
            demand.run(hours(2));
            cluster.restartScheduler();
        }

        assertParts(Map.of("a", 0.75, "b", 0.25));
        assertThat(cluster.evictions()).isEmpty();
    }

    @Test
    void underTheCapacityPluginWhatNoQueueDeservesGoesByWeight() {
        cluster.configure(SchedulerConfigs.WITH_CAPACITY_PLUGIN);
        nodes(1, 3);
        cluster.add(
                queue("a").deserved(GPU, 1).weight(2),
                queue("b").deserved(GPU, 1).weight(3));

        demand.add("a", 1, 2, hours(2)).add("b", 1, 2, hours(2)).run(WEEK);

        assertParts(Map.of("a", 0.4, "b", 0.6));
    }

    @ParameterizedTest
    @ValueSource(strings = {"drf", "capacity", "fairshare"})
    void withAHierarchyWeightsApplyAtEachLevel(String plugin) {
        String config =
                plugin.equals("capacity") ? SchedulerConfigs.WITH_CAPACITY_PLUGIN : SchedulerConfigs.WITH_PREEMPTION;
        cluster.configure(config.replace("name: " + plugin, "name: " + plugin + "\n    enableHierarchy: true"));
        nodes(1, 2);
        cluster.add(queue("lab"), queue("a").parent("lab").weight(2), queue("b").parent("lab"), queue("c"));

        demand.add("a", 1, 2, hours(2))
                .add("b", 1, 2, hours(2))
                .add("c", 1, 2, hours(2))
                .run(WEEK);

        assertParts(Map.of("a", 1 / 3.0, "b", 1 / 6.0, "c", 0.5));
    }
}

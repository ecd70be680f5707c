package io.merapi.scheduler.invariants;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Timeout.ThreadMode.SEPARATE_THREAD;

import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.QueueWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every scheduling cycle ends, and one with no new input writes nothing; {@link SchedulerFixture} checks the latter
 * after each event. The timeout only turns an endless cycle into a failure. {@code -Dseeds=N} runs N workloads.
 */
@Timeout(value = 120, threadMode = SEPARATE_THREAD)
class SteadyStatePropertyTest {
    private static final int HOUR = 3600;
    private static final List<String> QUEUES = List.of("a", "b", "c", "d");

    private final SchedulerFixture cluster = new SchedulerFixture();

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 60));
    }

    @Test
    void reservationsUnderOneCapabilityDoNotSwapPlaces() {
        cluster.add(node("n", 64).with(GPU, 8))
                .add(
                        queue("parent").capability(GPU, 6),
                        queue("a").parent("parent"),
                        queue("b").parent("parent"),
                        queue("c"));
        List<String> queues = List.of("b", "a", "a", "b", "c", "c");
        IntStream.range(0, 6)
                .forEach(index -> cluster.add(job("j" + index, index < 4 ? pods(3).with(GPU, 1) : pods(2).with(GPU, 2))
                        .inQueue(queues.get(index))
                        .runsFor(HOUR)));

        cluster.advanceSeconds(6 * HOUR);

        assertThat(cluster.invariants().jobs()).allMatch(job -> job.phase().equals("Completed"));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void aMixedWorkloadReachesASteadyStateAfterEachEventAndAllOfItRuns(int seed) {
        var random = new Random(seed * 7919L);
        cluster.configure(seed % 4 == 3 ? SchedulerConfigs.WITH_PREEMPTION : SchedulerConfig.BUILT_IN);
        IntStream.range(0, random.nextInt(1, 4))
                .forEach(index -> cluster.add(
                        node("n" + index, 32).with(GPU, index == 0 ? 8 : 4).label("rack", "r" + index % 2)));
        cluster.add(
                queue("top").capability(GPU, random.nextInt(6, 13)),
                queue("parent").parent("top").capability(GPU, random.nextInt(6, 9)));
        for (String name : QUEUES) {
            QueueWrapper queue = queue(name)
                    .weight(random.nextInt(1, 4))
                    .parent(List.of("parent", "parent", "top", "root").get(random.nextInt(4)));
            cluster.add(random.nextInt(4) == 0 ? queue.capability(GPU, 6) : queue);
        }

        for (int step = 0; step < 20; step++) {
            cluster.add(randomJob("j" + step, random));
            if (random.nextInt(3) == 0) {
                (random.nextInt(8) == 0 ? cluster.restartScheduler() : cluster).advanceSeconds(random.nextInt(HOUR));
            }
        }
        cluster.advanceSeconds(10 * 24 * HOUR);

        assertThat(cluster.invariants().jobs())
                .filteredOn(job -> !job.phase().equals("Completed"))
                .extracting(job -> job.name + ": " + job.message())
                .isEmpty();
    }

    /**
     * Every such job fits on the first node and within every queue's capability, so all of them can run in the end.
     */
    private static JobWrapper randomJob(String name, Random random) {
        int each = random.nextInt(1, 3);
        int seconds = List.of(600, HOUR, HOUR, 3 * HOUR, 10 * HOUR).get(random.nextInt(5));
        TaskWrapper task = pods(random.nextInt(1, 6 / each + 1)).with(GPU, each);
        JobWrapper job = switch (random.nextInt(8)) {
            case 0 ->
                job(name, pods(1).nodeSelector("rack", "r0"))
                        .owner(PodOwner.CREATES_PODS_AT_ONCE)
                        .minResources(Map.of("cpu", 4L, GPU, (long) random.nextInt(1, 7)));
            case 1 -> job(name, task.minAvailable(1));
            case 2 -> job(name, task.nodeSelector("rack", "r0")).owner(PodOwner.CREATES_PODS_AT_ONCE);
            default -> job(name, task);
        };
        job.inQueue(QUEUES.get(random.nextInt(QUEUES.size())))
                .priority(random.nextInt(5) == 0 ? "high" : "")
                .runsFor(seconds);
        return random.nextInt(3) == 0 ? job.runningEstimate(seconds * random.nextInt(1, 4) / 2) : job;
    }
}

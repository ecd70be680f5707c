package io.merapi.scheduler.usage;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.inmemory.apiserver.InMemoryApiServer;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.time.Duration;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Two days of random jobs, with about 60 kills of the scheduler, outages of up to an hour, and writes that are dropped
 * or lose their reply. Jobs are deleted while they run, and soon after they end.
 */
class UsageAccuracyPropertyTest {
    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 3));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void agreesWithACountFromThePodsWithinOnePercentAndNeverExceedsIt(int seed) {
        var random = new Random(seed);
        var cluster = new SchedulerFixture().addNodes(4, 16).add(queue("a"), queue("b"));
        var raw = new RawPodUsage(cluster);
        cluster.interceptUsageWrites(call -> switch (random.nextInt(20)) {
            case 0 -> InMemoryApiServer.failure(503, "Unavailable");
            case 1 -> {
                call.serve();
                yield InMemoryApiServer.failure(0, "no answer");
            }
            default -> call.serve();
        });

        for (int step = 0; step < 300; step++) {
            if (cluster.jobNames().size() < 12) {
                cluster.add(job("j" + step, pods(1 + random.nextInt(3)).cpu(1 + random.nextInt(4)))
                        .inQueue(random.nextBoolean() ? "a" : "b")
                        .submittedBy("user-" + random.nextInt(3))
                        .runsFor(60 + random.nextInt(4 * 3600)));
            }
            cluster.advanceSeconds(1 + random.nextInt(500));
            for (String job : cluster.jobNames()) {
                if (random.nextInt(50) == 0 || cluster.podsOf(job).stream().anyMatch(PodWrapper::isFinished)) {
                    cluster.deleteJob(job);
                }
            }
            cluster.advanceSeconds(random.nextInt(500));
            if (random.nextInt(5) == 0) {
                cluster.stopSchedulerFor(Duration.ofSeconds(random.nextInt(random.nextInt(10) == 0 ? 3600 : 15)));
            }
        }
        cluster.runUntilIdle().jobNames().forEach(cluster::deleteJob);
        cluster.advanceSeconds(3600);

        Map<String, Double> recorded = RawPodUsage.recorded(cluster, "20", "cpu");
        assertThat(recorded.keySet()).hasSize(6).isEqualTo(raw.cpuSeconds().keySet());
        raw.cpuSeconds()
                .forEach((key, seconds) -> assertThat(recorded.get(key) / seconds)
                        .as("the recorded part of the CPU-seconds of %s", key)
                        .isBetween(0.99, 1.00001));
    }
}

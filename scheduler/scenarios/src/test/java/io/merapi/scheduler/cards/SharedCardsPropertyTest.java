package io.merapi.scheduler.cards;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random clusters with shared cards, and random gangs, evictions and restarts. The fixture checks each bind against
 * every choice of replicas that the kubelet could make.
 */
class SharedCardsPropertyTest {
    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 100));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void noCardIsOverbookedOrNeedlesslyIdleAndEvictionsStop(int seed) {
        var random = new Random(seed);
        var cluster = new SchedulerFixture()
                .configure(SchedulerConfigs.WITH_PREEMPTION)
                .delayWatches(random)
                .gpuKind("nvidia", "{'resourceName': 'nvidia.com/gpu'}");
        IntStream.range(0, random.nextInt(1, 5))
                .forEach(index -> cluster.add(node("n" + index, 16)
                        .sharedCards(random.nextInt(1, 3), 24L * random.nextInt(1, 3), random.nextInt(2, 6))));
        IntStream.range(0, 3).forEach(queue -> cluster.add(queue("q" + queue).weight(random.nextInt(1, 5))));

        for (int step = 0; step < 12; step++) {
            cluster.add(randomJob("j" + step, random)).advanceSeconds(random.nextInt(3));
            if (random.nextInt(4) == 0) {
                cluster.deleteJob(
                        cluster.jobNames().get(random.nextInt(cluster.jobNames().size())));
            }
            if (random.nextInt(8) == 0) {
                cluster.restartScheduler();
            }
        }
        int evictions = cluster.advanceSeconds(100).evictedPods().size();

        assertThat(cluster.advanceSeconds(100).evictedPods()).hasSize(evictions);
        assertThat(cluster.invariants().checkPendingReasons()).isEmpty();
        assertThat(cluster.invariants().checkNoIdleCapacity())
                .allMatch(idle -> waitsBehindReservation(cluster, idle.split(" ", 2)[0]));
    }

    /** A gang that may evict, but must wait to do so, has nodes reserved at once. They idle on purpose. */
    private static boolean waitsBehindReservation(SchedulerFixture cluster, String job) {
        return cluster.job(job).message().contains("nodes are reserved for a gang")
                && cluster.jobNames().stream()
                        .anyMatch(other -> cluster.job(other)
                                .annotations
                                .getOrDefault(Keys.HOLD, "")
                                .contains("reservation"));
    }

    private static JobWrapper randomJob(String name, Random random) {
        TaskWrapper[] tasks = IntStream.range(0, random.nextInt(1, 3))
                .mapToObj(index -> {
                    int replicas = random.nextInt(1, 4);
                    TaskWrapper task = task("t" + index, replicas).minAvailable(random.nextInt(1, replicas + 1));
                    return random.nextInt(4) == 0
                            ? task.with(NVIDIA, random.nextInt(1, 3))
                            : task.partOfCard(random.nextInt(1, 25));
                })
                .toArray(TaskWrapper[]::new);
        return job(name, tasks)
                .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE)
                .inQueue("q" + random.nextInt(3))
                .priority(random.nextInt(5) == 0 ? "high" : null)
                .annotated(Keys.SHARE_GPU_CARDS, Boolean.toString(random.nextInt(3) > 0));
    }
}

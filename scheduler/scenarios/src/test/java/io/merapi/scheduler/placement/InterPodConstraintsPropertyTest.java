package io.merapi.scheduler.placement;

import static io.merapi.scheduler.fixture.BruteForcePlacer.canPlaceAll;
import static io.merapi.scheduler.fixture.BruteForcePlacer.randomTask;
import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.BruteForcePlacer.ConstrainedTask;
import io.merapi.scheduler.fixture.BruteForcePlacer.PlacedPod;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Compares the scheduler with {@link BruteForcePlacer} on small random gangs with inter-pod constraints. */
class InterPodConstraintsPropertyTest {
    @Test
    void aGangIsPlacedExactlyWhenBruteForceFindsAPlacement() {
        int seeds = Integer.getInteger("seeds", 600);
        assertThat(IntStream.range(0, seeds)
                        .filter(InterPodConstraintsPropertyTest::isPlaced)
                        .count())
                .as("gangs placed")
                .isBetween(seeds / 5L, 4L * seeds / 5);
    }

    private static boolean isPlaced(int seed) {
        var random = new Random(seed * 7919L);
        List<NodeWrapper> nodes = IntStream.range(0, random.nextInt(2, 5))
                .mapToObj(index -> node("n" + index, random.nextInt(1, 6)).label("zone", "z" + random.nextInt(2)))
                .toList();
        List<ConstrainedTask> templates = IntStream.range(0, random.nextInt(1, 4))
                .mapToObj(index -> randomTask("t" + index, random))
                .toList();
        boolean oneNode = random.nextInt(10) == 0;
        SchedulerFixture cluster = new SchedulerFixture()
                .add(nodes.toArray(NodeWrapper[]::new))
                .add(job("j", templates.stream().map(ConstrainedTask::task).toArray(TaskWrapper[]::new))
                        .annotated(Keys.SINGLE_NODE, Boolean.toString(oneNode)))
                .advanceSeconds(1);
        List<ConstrainedTask> pods = templates.stream()
                .flatMap(template -> Collections.nCopies(template.task().replicas, template).stream())
                .toList();
        boolean possible = canPlaceAll(
                pods,
                List.of(),
                nodes,
                (next, placed) -> !oneNode
                        || placed.stream().allMatch(other -> other.node().equals(next.node())),
                new HashSet<>());
        assertThat(!cluster.runningPods("j").isEmpty())
                .as("seed %d: %s", seed, cluster.job("j").message())
                .isEqualTo(possible);
        if (possible) {
            List<PlacedPod> chosen = cluster.runningPods("j").stream()
                    .map(pod -> new PlacedPod(
                            templates.stream()
                                    .filter(template -> template.task().equals(pod.task))
                                    .findFirst()
                                    .orElseThrow(),
                            cluster.node(pod.node)))
                    .toList();
            assertThat(canPlaceAll(
                            pods,
                            List.of(),
                            nodes,
                            (next, placed) -> Collections.frequency(placed, next) < Collections.frequency(chosen, next),
                            new HashSet<>()))
                    .as("seed %d: the chosen nodes are allowed in some order", seed)
                    .isTrue();
        }
        return possible;
    }
}

package io.merapi.scheduler;

import static io.merapi.scheduler.BruteForce.completes;
import static io.merapi.scheduler.BruteForce.kind;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.BruteForce.Kind;
import io.merapi.scheduler.BruteForce.Placed;
import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Small gangs whose pods are tied to each other, against a brute force that shares no code with the scheduler. */
class RulesPropertyTest {
    @Test
    void aGangIsPlacedExactlyWhenBruteForceFindsAPlacement() {
        int seeds = Integer.getInteger("seeds", 600);
        assertThat(IntStream.range(0, seeds).filter(RulesPropertyTest::isPlaced).count())
                .as("gangs placed")
                .isBetween(seeds / 5L, 4L * seeds / 5);
    }

    private static boolean isPlaced(int seed) {
        var random = new Random(seed * 7919L);
        List<SimNode> nodes = IntStream.range(0, random.nextInt(2, 5))
                .mapToObj(index -> node("n" + index, random.nextInt(1, 6)).label("zone", "z" + random.nextInt(2)))
                .toList();
        List<Kind> kinds = IntStream.range(0, random.nextInt(1, 4))
                .mapToObj(index -> kind("t" + index, random))
                .toList();
        boolean oneNode = random.nextInt(10) == 0;
        World world = new World()
                .add(nodes.toArray(SimNode[]::new))
                .add(job("j", kinds.stream().map(Kind::task).toArray(SimTask[]::new))
                        .annotated(Keys.SINGLE_NODE, Boolean.toString(oneNode)))
                .after(1);
        List<Kind> pods = kinds.stream()
                .flatMap(kind -> Collections.nCopies(kind.task().replicas, kind).stream())
                .toList();
        boolean possible = completes(
                pods,
                List.of(),
                nodes,
                (next, placed) -> !oneNode
                        || placed.stream().allMatch(other -> other.node().equals(next.node())),
                new HashSet<>());
        assertThat(!world.running("j").isEmpty())
                .as("seed %d: %s", seed, world.job("j").message())
                .isEqualTo(possible);
        if (possible) {
            List<Placed> chosen = world.running("j").stream()
                    .map(pod -> new Placed(
                            kinds.stream()
                                    .filter(kind -> kind.task().equals(pod.task))
                                    .findFirst()
                                    .orElseThrow(),
                            world.node(pod.node)))
                    .toList();
            assertThat(completes(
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

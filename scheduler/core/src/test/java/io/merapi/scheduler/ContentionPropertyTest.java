package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Confs.BY_CAPACITY;
import static io.merapi.scheduler.scenario.Confs.EVICTING;
import static io.merapi.scheduler.scenario.Confs.withPlugin;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.GPU;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.Rules;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.SimQueue;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Random contention on full clusters, each case from one seed. {@code -Dseeds=N} runs more of them. */
class ContentionPropertyTest {
    private static final List<String> QUEUES = List.of("a", "b", "c");
    private static final List<String> CONFS = List.of(
            EVICTING,
            BY_CAPACITY,
            withPlugin(EVICTING, "capacity, enableHierarchy: true, arguments: {ancestorReclaimLevel: 1}"),
            EVICTING.replace("- name: drf", "- {name: drf, enableHierarchy: true}"));

    private World world;
    private Random random;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 80));
    }

    /** The world itself checks that no node or queue is overbooked, and that no gang is half bound or half evicted. */
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void everyEvictionIsFollowedByItsClaimantsStartAndThenEvictionsStop(int seed) {
        List<Effect> effects = history(seed, false);
        for (int position = 0; position < effects.size(); position++) {
            if (effects.get(position) instanceof Effect.Evict evict) {
                String claimant = evict.message().replaceAll(".*PodGroup (ns/\\w+).*", "$1");
                assertThat(effects.subList(position, effects.size()))
                        .as("what follows: %s", evict)
                        .anyMatch(effect -> effect instanceof Effect.Bind bind
                                && bind.gang().equals(claimant));
            }
        }
        assertSettled();
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void evictionsAlsoStopAfterCrashesAndLeaveNoGangInPart(int seed) {
        history(seed, true);
        assertSettled();
        assertThat(world.promises().jobs())
                .allMatch(job -> world.running(job.name).isEmpty()
                        || world.promises().allOrNothing(job, List.of()).isEmpty());
    }

    @Test
    void theHistoriesEvictOnEveryGroundAndRepeatExactly() {
        assertThat(IntStream.range(0, 60)
                        .boxed()
                        .flatMap(seed -> history(seed, false).stream())
                        .filter(Effect.Evict.class::isInstance)
                        .map(effect -> ((Effect.Evict) effect).message().replaceAll(".* ", ""))
                        .distinct())
                .contains("share", "priority", "cluster");
        IntStream.range(0, 20).forEach(seed -> assertThat(history(seed, true)).isEqualTo(history(seed, true)));
    }

    /** Jobs end, and new ones keep coming. Without reservations the largest would wait for as long as that goes on. */
    @ParameterizedTest(name = "seed {0}")
    @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
    void aGangThatCouldFitStartsWithinItsThresholdAndOneRunForEachReservationAhead(int seed) {
        random = new Random(seed);
        world = new World()
                .configure(withPlugin("sla, enableJobOrder: false"))
                .nodes(4, 2)
                .add(queue("a"), queue("b"));
        SimJob large = job("large", pods(random.nextInt(5, 9))).in("b").annotated(Keys.SLA_WAITING_TIME, "60s");
        for (int step = 0; step < 16; step++) {
            for (int count = 0; count < 2; count++) {
                int seconds = random.nextInt(20, 61);
                SimJob small = job("s" + step + "x" + count, pods(random.nextInt(1, 3)))
                        .in("a")
                        .priority("high")
                        .runsFor(seconds);
                world.add(random.nextBoolean() ? small.estimate(seconds) : small);
            }
            (step == 4 ? world.add(large) : world).after(10);
        }
        assertThat(world.running("large")).isNotEmpty();
    }

    private void assertSettled() {
        int before = world.evicted().size();
        world.after(20_000).letGo().after(20_000);
        assertThat(world.evicted()).as("evictions with nothing changed").hasSize(before);
        assertThat(world.promises().everyWaitHasAReason()).isEmpty();
    }

    private List<Effect> history(int seed, boolean crashes) {
        random = new Random(seed * 7919L);
        world = new World()
                .lag(random)
                .configure(CONFS.get(seed % CONFS.size()))
                .set(new Change.PriorityClassSet("middle", 50, false));
        if (random.nextBoolean()) {
            world.lingering();
        }
        return world.effectsOf(() -> {
            QUEUES.forEach(name -> world.add(randomQueue(name)));
            IntStream.range(0, random.nextInt(1, 5))
                    .forEach(index -> world.add(node("n" + index, random.nextInt(2, 9))
                            .with(GPU, random.nextInt(3))
                            .group(random.nextBoolean() ? "x" : "y")));
            for (int step = 0; step < 16; step++) {
                world.add(randomJob("j" + step)).after(random.nextInt(5));
                if (crashes && random.nextInt(4) == 0) {
                    world.crashAfterDeletions(random.nextInt(3)).restart().settle();
                }
                if (random.nextBoolean()) {
                    world.letGo();
                }
            }
            for (int round = 0;
                    round == 0 || world.promises().pods().stream().anyMatch(pod -> pod.terminating);
                    round++) {
                assertThat(round).as("rounds of evictions").isLessThan(40);
                world.letGo().after(15);
            }
        });
    }

    private SimQueue randomQueue(String name) {
        SimQueue queue = queue(name)
                .weight(random.nextInt(1, 4))
                .priority(random.nextInt(6) / 5)
                .under(name.equals("c") && random.nextBoolean() ? "b" : null);
        if (random.nextInt(4) > 0) {
            queue.deserves(random.nextBoolean() ? "cpu" : GPU, random.nextInt(7));
        }
        if (random.nextInt(5) == 0) {
            queue.capability("cpu", random.nextInt(3, 12));
        }
        if (random.nextInt(8) == 0) {
            queue.guarantee("cpu", random.nextInt(1, 3));
        }
        return random.nextInt(5) == 0 ? queue.on("x") : queue;
    }

    private SimJob randomJob(String name) {
        SimTask[] tasks = IntStream.range(0, random.nextInt(1, 3))
                .mapToObj(index -> {
                    SimTask task = task("t" + index, random.nextInt(1, 4))
                            .cpu(random.nextInt(1, 4))
                            .with(GPU, random.nextInt(5) / 4);
                    task.min(random.nextBoolean() ? task.replicas : 1);
                    return switch (random.nextInt(12)) {
                        case 0 -> task.annotated(Keys.PREEMPTABLE, "false");
                        case 1 -> Rules.listening(task);
                        default -> task;
                    };
                })
                .toArray(SimTask[]::new);
        return job(name, tasks)
                .in(QUEUES.get(random.nextInt(3)))
                .priority(List.of("", "", "middle", "high").get(random.nextInt(4)))
                .owner(random.nextBoolean() ? Owner.CONTROLLER : Owner.CREATES_PODS_AT_ONCE);
    }
}

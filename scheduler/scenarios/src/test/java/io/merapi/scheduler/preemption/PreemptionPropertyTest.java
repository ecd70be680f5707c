package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_CAPACITY_PLUGIN;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withPlugin;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.PodConstraintSpecs;
import io.merapi.scheduler.fixture.QueueWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Random preemption and reclaim on full clusters, one scenario for each seed. {@code -Dseeds=N} runs N of them. */
class PreemptionPropertyTest {
    private static final List<String> QUEUES = List.of("a", "b", "c");
    private static final List<String> CONFIGS = List.of(
            WITH_PREEMPTION,
            WITH_CAPACITY_PLUGIN,
            withPlugin(WITH_PREEMPTION, "capacity, enableHierarchy: true, arguments: {ancestorReclaimLevel: 1}"),
            WITH_PREEMPTION.replace("- name: drf", "- {name: drf, enableHierarchy: true}"));

    private SchedulerFixture cluster;
    private Random random;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 80));
    }

    /**
     * The fixture checks at each write that no node or queue is overbooked, and that no gang is partly bound or partly
     * evicted.
     */
    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void everyEvictionIsFollowedByItsPreemptorsStartAndThenEvictionsStop(int seed) {
        List<Effect> effects = runRandomScenario(seed, false);
        for (int position = 0; position < effects.size(); position++) {
            if (effects.get(position) instanceof Effect.Evict evict) {
                String preemptor = evict.message().replaceAll(".* podgroup/(\\w+).*", "ns/$1");
                if (runsOnAfterReprieve(preemptor, effects, position)) {
                    continue;
                }
                assertThat(effects.subList(position, effects.size()))
                        .as("what follows: %s", evict)
                        .anyMatch(effect -> effect instanceof Effect.Bind bind
                                && bind.gang().equals(preemptor));
            }
        }
        assertEvictionsHaveStopped();
    }

    /**
     * A gang whose minimum has been chosen as victims may preempt for its other pods. The capacity that this frees can
     * get its victims reprieved, and then it has its minimum again without a bind.
     */
    private boolean runsOnAfterReprieve(String gang, List<Effect> effects, int eviction) {
        PodGroupPhase before = null;
        for (Effect effect : effects.subList(0, eviction)) {
            if (effect instanceof Effect.UpdatePodGroupStatus update
                    && update.gang().equals(gang)) {
                before = update.status().phase();
            }
        }
        return before == PodGroupPhase.INQUEUE
                && !cluster.runningPods(gang.split("/", 2)[1]).isEmpty();
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void evictionsAlsoStopAfterCrashesAndLeaveNoGangInPart(int seed) {
        runRandomScenario(seed, true);
        assertEvictionsHaveStopped();
        assertThat(cluster.invariants().jobs())
                .allMatch(job -> cluster.runningPods(job.name).isEmpty()
                        || cluster.invariants()
                                .checkAllOrNothing(job, List.of())
                                .isEmpty());
    }

    @Test
    void theRandomScenariosEvictForEveryReasonAndRepeatExactly() {
        assertThat(IntStream.range(0, 60)
                        .boxed()
                        .flatMap(seed -> runRandomScenario(seed, false).stream())
                        .filter(Effect.Evict.class::isInstance)
                        .map(effect -> ((Effect.Evict) effect).message().replaceAll(".* ", ""))
                        .distinct())
                .contains("share", "priority", "cluster");
        IntStream.range(0, 20)
                .forEach(seed -> assertThat(runRandomScenario(seed, true)).isEqualTo(runRandomScenario(seed, true)));
    }

    /** Jobs end, and new ones keep coming. Without reservations the largest would wait for as long as that goes on. */
    @ParameterizedTest(name = "seed {0}")
    @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
    void aGangThatCouldFitStartsWithinItsThresholdAndOneRunForEachReservationAhead(int seed) {
        random = new Random(seed);
        cluster = new SchedulerFixture()
                .configure(withPlugin("sla, enableJobOrder: false"))
                .addNodes(4, 2)
                .add(queue("a"), queue("b"));
        JobWrapper large =
                job("large", pods(random.nextInt(5, 9))).inQueue("b").annotated(Keys.SLA_WAITING_TIME, "60s");
        for (int step = 0; step < 16; step++) {
            for (int count = 0; count < 2; count++) {
                int seconds = random.nextInt(20, 61);
                JobWrapper small = job("s" + step + "x" + count, pods(random.nextInt(1, 3)))
                        .inQueue("a")
                        .priority("high")
                        .runsFor(seconds);
                cluster.add(random.nextBoolean() ? small.runningEstimate(seconds) : small);
            }
            (step == 4 ? cluster.add(large) : cluster).advanceSeconds(10);
        }
        assertThat(cluster.runningPods("large")).isNotEmpty();
    }

    private void assertEvictionsHaveStopped() {
        int before = cluster.evictedPods().size();
        cluster.advanceSeconds(20_000).removeTerminatingPods().advanceSeconds(20_000);
        assertThat(cluster.evictedPods()).as("evictions with nothing changed").hasSize(before);
        assertThat(cluster.invariants().checkPendingReasons()).isEmpty();
    }

    private List<Effect> runRandomScenario(int seed, boolean crashes) {
        random = new Random(seed * 7919L);
        cluster = new SchedulerFixture()
                .delayWatches(random)
                .configure(CONFIGS.get(seed % CONFIGS.size()))
                .priorityClass("middle", 50);
        if (random.nextBoolean()) {
            cluster.keepEvictedPodsTerminating();
        }
        return cluster.effectsOf(() -> {
            QUEUES.forEach(name -> cluster.add(randomQueue(name)));
            IntStream.range(0, random.nextInt(1, 5))
                    .forEach(index -> cluster.add(node("n" + index, random.nextInt(2, 9))
                            .with(GPU, random.nextInt(3))
                            .nodeGroup(random.nextBoolean() ? "x" : "y")));
            for (int step = 0; step < 16; step++) {
                cluster.add(randomJob("j" + step)).advanceSeconds(random.nextInt(5));
                if (crashes && random.nextInt(4) == 0) {
                    cluster.crashAfterDeletions(random.nextInt(3))
                            .restartScheduler()
                            .runUntilIdle();
                }
                if (random.nextBoolean()) {
                    cluster.removeTerminatingPods();
                }
            }
            for (int round = 0;
                    round == 0 || cluster.invariants().pods().stream().anyMatch(pod -> pod.isTerminating());
                    round++) {
                assertThat(round).as("rounds of evictions").isLessThan(40);
                cluster.removeTerminatingPods().advanceSeconds(15);
            }
        });
    }

    private QueueWrapper randomQueue(String name) {
        QueueWrapper queue = queue(name)
                .weight(random.nextInt(1, 4))
                .priority(random.nextInt(6) / 5)
                .parent(name.equals("c") && random.nextBoolean() ? "b" : null);
        if (random.nextInt(4) > 0) {
            queue.deserved(random.nextBoolean() ? "cpu" : GPU, random.nextInt(7));
        }
        if (random.nextInt(5) == 0) {
            queue.capability("cpu", random.nextInt(3, 12));
        }
        if (random.nextInt(8) == 0) {
            queue.guarantee("cpu", random.nextInt(1, 3));
        }
        return random.nextInt(5) == 0 ? queue.onNodeGroups("x") : queue;
    }

    private JobWrapper randomJob(String name) {
        TaskWrapper[] tasks = IntStream.range(0, random.nextInt(1, 3))
                .mapToObj(index -> {
                    TaskWrapper task = task("t" + index, random.nextInt(1, 4))
                            .cpu(random.nextInt(1, 4))
                            .with(GPU, random.nextInt(5) / 4);
                    task.minAvailable(random.nextBoolean() ? task.replicas : 1);
                    return switch (random.nextInt(12)) {
                        case 0 -> task.annotated(Keys.PREEMPTABLE, "false");
                        case 1 -> PodConstraintSpecs.withHostPort(task);
                        default -> task;
                    };
                })
                .toArray(TaskWrapper[]::new);
        return job(name, tasks)
                .inQueue(QUEUES.get(random.nextInt(3)))
                .priority(List.of("", "", "middle", "high").get(random.nextInt(4)))
                .owner(random.nextBoolean() ? PodOwner.CONTROLLER : PodOwner.CREATES_PODS_AT_ONCE);
    }
}

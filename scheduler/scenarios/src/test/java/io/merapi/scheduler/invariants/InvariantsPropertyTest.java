package io.merapi.scheduler.invariants;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.QueueWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.SchedulingInvariants;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.plan.Effect;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Checks the {@link SchedulingInvariants} on random clusters and events, one scenario for each seed. {@code -Dseeds=N}
 * runs N of them.
 */
class InvariantsPropertyTest {
    private static final List<String> QUEUES = List.of("default", "a", "b", "c");
    private static final List<String> GROUPS = List.of("x", "y");

    private SchedulerFixture cluster;
    private Random random;
    private int names;
    private boolean gangLostPod;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 200));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void theInvariantsHold(int seed) {
        runRandomScenario(seed);
    }

    @Test
    void theSameSeedGivesTheSamePlans() {
        IntStream.range(0, 20)
                .forEach(seed -> assertThat(runRandomScenario(seed)).isEqualTo(runRandomScenario(seed)));
    }

    @Test
    void theRandomScenariosBindRefuseAndRelease() {
        assertThat(IntStream.range(0, 40)
                        .boxed()
                        .flatMap(seed -> runRandomScenario(seed).stream())
                        .<Class<?>>map(Effect::getClass)
                        .distinct())
                .contains(Effect.Bind.class, Effect.Evict.class, Effect.MarkPodUnschedulable.class);
    }

    @Test
    void theCheckerSeesEachKindOfViolation() {
        cluster = new SchedulerFixture()
                .addNodes(1, 2)
                .add(job("j", pods(3).minAvailable(2)).owner(PodOwner.CREATES_NO_PODS));
        JobWrapper job = cluster.job("j");
        List<PodWrapper> pods = IntStream.range(0, 3)
                .mapToObj(index -> cluster.createPod(job, job.tasks.getFirst(), index))
                .toList();
        assertThat(cluster.invariants().checkNoIdleCapacity()).containsExactly("j waits though there is room for it");
        assertThat(cluster.invariants().checkPendingReasons()).hasSize(4);
        assertThat(cluster.invariants().checkAllOrNothing(job, pods.subList(0, 1)))
                .containsExactly("j was given less than its minimum");
        pods.forEach(pod -> pod.node = "n0");
        cluster.queue("default").capability("cpu", 2);
        assertThat(cluster.invariants().checkNotOverbooked(pods.getFirst()))
                .containsExactly("n0 is overbooked in cpu", "j-w-0 took its queue past its capability in cpu");
    }

    /**
     * The fixture checks all-or-nothing and overbooking at every bind. This checks the other invariants whenever the
     * scheduler is idle.
     */
    private List<Effect> runRandomScenario(int seed) {
        random = new Random(seed * 7919L);
        names = 0;
        gangLostPod = false;
        // Held capacity is idle by design. So reservations are off, and the test waits out the 10 s for which a deleted
        // pod's capacity is held for its replacement.
        cluster = new SchedulerFixture()
                .delayWatches(random)
                .configure(
                        SchedulerConfigs.withArguments(SchedulerConfig.BUILT_IN, "allocate", "reservation.limit: 0"));
        return cluster.effectsOf(() -> {
            QUEUES.forEach(name -> cluster.add(randomQueue(name)));
            IntStream.range(0, random.nextInt(1, 5)).forEach(_ -> cluster.add(randomNode()));
            for (int step = 0; step < 25; step++) {
                applyRandomEvent();
                if (random.nextInt(3) == 0) {
                    cluster.advanceSeconds(gangLostPod ? 11 : 1);
                    gangLostPod = false;
                    assertThat(cluster.invariants().checkNoIdleCapacity()).isEmpty();
                }
            }
            cluster.advanceSeconds(15);
            assertThat(cluster.invariants().checkPendingReasons()).isEmpty();
            QUEUES.forEach(name -> assertThat(cluster.queue(name).allocated.get("cpu"))
                    .isEqualTo(1000 * cluster.cpuUsedBy(name).getFirst()));
            assertThat(cluster.effectsOf(() -> cluster.restartScheduler().advanceSeconds(15)))
                    .as("what only a restart would have bound")
                    .noneMatch(Effect.Bind.class::isInstance);
        });
    }

    private void applyRandomEvent() {
        SchedulingInvariants invariants = cluster.invariants();
        List<PodWrapper> running =
                invariants.pods().stream().filter(PodWrapper::occupiesNode).toList();
        int kind = random.nextInt(14);
        gangLostPod |= kind <= 2;
        switch (kind) {
            case 0, 1 ->
                anyOf(running).ifPresent(pod -> cluster.setPhase(pod, random.nextInt(4) == 0 ? "Failed" : "Succeeded"));
            case 2 -> anyOf(running).ifPresent(cluster::delete);
            case 3 -> anyOf(invariants.jobs()).ifPresent(job -> cluster.deleteJob(job.name));
            case 4 -> cluster.add(randomNode());
            case 5 ->
                anyOf(invariants.nodes()).ifPresent(node -> {
                    switch (random.nextInt(4)) {
                        case 0 -> cluster.deleteNode(node.name);
                        case 1 -> cluster.add(node.with("cpu", random.nextInt(1, 9)));
                        case 2 -> cluster.addOtherSchedulersPod(node.name, pods(1).cpu(random.nextInt(1, 3)));
                        default -> {
                            node.cordoned = !node.cordoned;
                            cluster.add(node);
                        }
                    }
                });
            case 6 -> cluster.add(randomQueue(anyOf(QUEUES).orElseThrow()));
            case 7 -> cluster.crashAfterBinds(random.nextInt(4));
            case 8 -> refuseABind();
            default -> cluster.add(randomJob());
        }
    }

    /** A gang that is left partial must be whole or released in the end. */
    private void refuseABind() {
        JobWrapper job = randomJob();
        cluster.refuseBinds(pod -> pod.name.equals(job.name + "-t0-0")).add(job).advanceSeconds(125);
        cluster.refuseBinds(_ -> false).advanceSeconds(700);
        assertThat(cluster.runningPods(job.name).isEmpty()
                        || cluster.invariants()
                                .checkAllOrNothing(job, List.of())
                                .isEmpty())
                .as("%s is whole or released", job.name)
                .isTrue();
    }

    private NodeWrapper randomNode() {
        NodeWrapper node = node("n" + names++, random.nextInt(1, 9))
                .with("memory", random.nextInt(2, 17))
                .with(GPU, random.nextInt(3))
                .with("pods", random.nextInt(2, 9))
                .label("zone", "z" + random.nextInt(2))
                .nodeGroup(anyOf(GROUPS).orElseThrow());
        return random.nextInt(5) == 0 ? node.tainted("special") : node;
    }

    private QueueWrapper randomQueue(String name) {
        QueueWrapper queue = queue(name)
                .weight(random.nextInt(1, 5))
                .parent(name.equals("c") && random.nextBoolean() ? "b" : null)
                .state(random.nextInt(12) == 0 ? "Closed" : "Open");
        if (random.nextInt(3) == 0) {
            queue.capability(anyOf(List.of("cpu", "memory", "pods", GPU)).orElseThrow(), random.nextInt(10));
        }
        if (random.nextInt(6) == 0) {
            queue.guarantee("cpu", random.nextInt(1, 4));
        }
        return random.nextInt(4) == 0 ? queue.onNodeGroups(anyOf(GROUPS).orElseThrow()) : queue;
    }

    private JobWrapper randomJob() {
        TaskWrapper[] tasks = IntStream.range(0, random.nextInt(1, 4))
                .mapToObj(this::randomTask)
                .toArray(TaskWrapper[]::new);
        JobWrapper job = job("j" + names++, tasks)
                .inQueue(anyOf(QUEUES).orElseThrow())
                .priority(random.nextInt(4) == 0 ? "high" : null)
                .owner(random.nextInt(3) == 0 ? PodOwner.CREATES_PODS_AT_ONCE : PodOwner.CONTROLLER);
        return job.minMember == 0 || random.nextInt(3) == 0
                ? job.minAvailable(random.nextInt(
                                Stream.of(tasks).mapToInt(task -> task.replicas).sum())
                        + 1)
                : job;
    }

    private TaskWrapper randomTask(int index) {
        TaskWrapper task = task("t" + index, random.nextInt(1, 4))
                .cpu(random.nextInt(4))
                .with("memory", random.nextInt(4))
                .with(GPU, random.nextInt(6) / 5);
        task.minAvailable(random.nextBoolean() ? task.replicas : random.nextInt(task.replicas + 1))
                .tolerating(random.nextBoolean() ? "special" : null);
        return random.nextInt(5) == 0 ? task.nodeSelector("zone", "z" + random.nextInt(2)) : task;
    }

    private <T> Optional<T> anyOf(Collection<T> items) {
        return items.stream().skip(random.nextInt(Math.max(1, items.size()))).findFirst();
    }
}

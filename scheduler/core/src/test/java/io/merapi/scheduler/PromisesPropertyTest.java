package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.GPU;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static io.merapi.scheduler.scenario.SimTask.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.Confs;
import io.merapi.scheduler.scenario.Promises;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.SimPod;
import io.merapi.scheduler.scenario.SimQueue;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random clusters and histories, each from one seed. {@code -Dseeds=N} runs more of them. */
class PromisesPropertyTest {
    private static final List<String> QUEUES = List.of("default", "a", "b", "c");
    private static final List<String> GROUPS = List.of("x", "y");

    private World world;
    private Random random;
    private int names;
    private boolean lostMember;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 200));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void thePromisesHold(int seed) {
        history(seed);
    }

    @Test
    void theSameHistoryGivesTheSamePlans() {
        IntStream.range(0, 20).forEach(seed -> assertThat(history(seed)).isEqualTo(history(seed)));
    }

    @Test
    void theHistoriesBindRefuseAndRelease() {
        assertThat(IntStream.range(0, 40)
                        .boxed()
                        .flatMap(seed -> history(seed).stream())
                        .<Class<?>>map(Effect::getClass)
                        .distinct())
                .contains(Effect.Bind.class, Effect.Evict.class, Effect.ReportPod.class);
    }

    @Test
    void theCheckerSeesEachKindOfBreach() {
        world = new World().nodes(1, 2).add(job("j", pods(3).min(2)).owner(Owner.CREATES_NO_PODS));
        SimJob job = world.job("j");
        List<SimPod> pods = IntStream.range(0, 3)
                .mapToObj(index -> world.createPod(job, job.tasks.getFirst(), index))
                .toList();
        assertThat(world.promises().neverIdle()).containsExactly("j waits though there is room for it");
        assertThat(world.promises().everyWaitHasAReason()).hasSize(4);
        assertThat(world.promises().allOrNothing(job, pods.subList(0, 1)))
                .containsExactly("j was given less than its minimum");
        pods.forEach(pod -> pod.node = "n0");
        world.queue("default").capability("cpu", 2);
        assertThat(world.promises().neverOverbooked(pods.getFirst()))
                .containsExactly("n0 is overbooked in cpu", "j-w-0 took its queue past its capability in cpu");
    }

    /** The world checks all-or-nothing and overbooking at every bind. The rest is checked whenever the cluster is at rest. */
    private List<Effect> history(int seed) {
        random = new Random(seed * 7919L);
        names = 0;
        lostMember = false;
        // Held room is idle by design. So reservations are off, and a lost member's room is waited out.
        world = new World()
                .lag(random)
                .configure(Confs.withArguments(SchedulerConfig.BUILT_IN, "allocate", "reservation.limit: 0"));
        return world.effectsOf(() -> {
            QUEUES.forEach(name -> world.add(randomQueue(name)));
            IntStream.range(0, random.nextInt(1, 5)).forEach(_ -> world.add(randomNode()));
            for (int step = 0; step < 25; step++) {
                step();
                if (random.nextInt(3) == 0) {
                    world.after(lostMember ? 11 : 1);
                    lostMember = false;
                    assertThat(world.promises().neverIdle()).isEmpty();
                }
            }
            world.after(15);
            assertThat(world.promises().everyWaitHasAReason()).isEmpty();
            QUEUES.forEach(name -> assertThat(world.queue(name).allocated.get("cpu"))
                    .isEqualTo(1000 * world.cpuOf(name).getFirst()));
            assertThat(world.effectsOf(() -> world.restart().after(15)))
                    .as("what only a restart would have bound")
                    .noneMatch(Effect.Bind.class::isInstance);
        });
    }

    private void step() {
        Promises cluster = world.promises();
        List<SimPod> running = cluster.pods().stream().filter(SimPod::takesRoom).toList();
        int kind = random.nextInt(14);
        lostMember |= kind <= 2;
        switch (kind) {
            case 0, 1 ->
                anyOf(running).ifPresent(pod -> world.end(pod, random.nextInt(4) == 0 ? "Failed" : "Succeeded"));
            case 2 -> anyOf(running).ifPresent(world::delete);
            case 3 -> anyOf(cluster.jobs()).ifPresent(job -> world.deleteJob(job.name));
            case 4 -> world.add(randomNode());
            case 5 ->
                anyOf(cluster.nodes()).ifPresent(node -> {
                    switch (random.nextInt(4)) {
                        case 0 -> world.deleteNode(node.name);
                        case 1 -> world.add(node.with("cpu", random.nextInt(1, 9)));
                        case 2 -> world.foreignPod(node.name, pods(1).cpu(random.nextInt(1, 3)));
                        default -> {
                            node.cordoned = !node.cordoned;
                            world.add(node);
                        }
                    }
                });
            case 6 -> world.add(randomQueue(anyOf(QUEUES).orElseThrow()));
            case 7 -> world.crashAfterBinds(random.nextInt(4));
            case 8 -> refuseABind();
            default -> world.add(randomJob());
        }
    }

    /** A gang that is left partial must be whole or released in the end. */
    private void refuseABind() {
        SimJob job = randomJob();
        world.refuseBinds(pod -> pod.name.equals(job.name + "-t0-0")).add(job).after(125);
        world.refuseBinds(_ -> false).after(700);
        assertThat(world.running(job.name).isEmpty()
                        || world.promises().allOrNothing(job, List.of()).isEmpty())
                .as("%s is whole or released", job.name)
                .isTrue();
    }

    private SimNode randomNode() {
        SimNode node = node("n" + names++, random.nextInt(1, 9))
                .with("memory", random.nextInt(2, 17))
                .with(GPU, random.nextInt(3))
                .with("pods", random.nextInt(2, 9))
                .label("zone", "z" + random.nextInt(2))
                .group(anyOf(GROUPS).orElseThrow());
        return random.nextInt(5) == 0 ? node.tainted("special") : node;
    }

    private SimQueue randomQueue(String name) {
        SimQueue queue = queue(name)
                .weight(random.nextInt(1, 5))
                .under(name.equals("c") && random.nextBoolean() ? "b" : null)
                .state(random.nextInt(12) == 0 ? "Closed" : "Open");
        if (random.nextInt(3) == 0) {
            queue.capability(anyOf(List.of("cpu", "memory", "pods", GPU)).orElseThrow(), random.nextInt(10));
        }
        if (random.nextInt(6) == 0) {
            queue.guarantee("cpu", random.nextInt(1, 4));
        }
        return random.nextInt(4) == 0 ? queue.on(anyOf(GROUPS).orElseThrow()) : queue;
    }

    private SimJob randomJob() {
        SimTask[] tasks = IntStream.range(0, random.nextInt(1, 4))
                .mapToObj(this::randomTask)
                .toArray(SimTask[]::new);
        SimJob job = job("j" + names++, tasks)
                .in(anyOf(QUEUES).orElseThrow())
                .priority(random.nextInt(4) == 0 ? "high" : null)
                .owner(random.nextInt(3) == 0 ? Owner.CREATES_PODS_AT_ONCE : Owner.CONTROLLER);
        return job.minMember == 0 || random.nextInt(3) == 0
                ? job.min(random.nextInt(
                                Stream.of(tasks).mapToInt(task -> task.replicas).sum())
                        + 1)
                : job;
    }

    private SimTask randomTask(int index) {
        SimTask task = task("t" + index, random.nextInt(1, 4))
                .cpu(random.nextInt(4))
                .with("memory", random.nextInt(4))
                .with(GPU, random.nextInt(6) / 5);
        task.min(random.nextBoolean() ? task.replicas : random.nextInt(task.replicas + 1))
                .tolerating(random.nextBoolean() ? "special" : null);
        return random.nextInt(5) == 0 ? task.selecting("zone", "z" + random.nextInt(2)) : task;
    }

    private <T> Optional<T> anyOf(Collection<T> items) {
        return items.stream().skip(random.nextInt(Math.max(1, items.size()))).findFirst();
    }
}

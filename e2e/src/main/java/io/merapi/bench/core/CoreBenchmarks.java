package io.merapi.bench.core;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.plan.Effect;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.lang.ref.Reference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/**
 * JMH benchmarks of the scheduler's core, with no API server. {@link JmhRunner} sets their {@code size} parameters.
 */
@Fork(
        value = 1,
        jvmArgs = {
            "-XX:+UseSerialGC",
            "-Xms2g",
            "-Xmx2g",
            "-XX:MarkSweepDeadRatio=0",
            "--sun-misc-unsafe-memory-access=allow"
        })
@OutputTimeUnit(TimeUnit.SECONDS)
@BenchmarkMode(Mode.AverageTime)
@Warmup(iterations = 8)
@Measurement(iterations = 9)
public class CoreBenchmarks {
    static final int PODS_PER_NODE = 10;
    private static final int SMALL_GANG_SIZE = 8;

    /** All nodes, PodGroups and pending pods, to be given to one scheduling cycle, as after a restart. */
    @State(Scope.Thread)
    public static class AllPendingState {
        @Param("0")
        int size;

        List<Change> objects = List.of();

        @Setup
        public void setUp() {
            objects = mixedClusterAndGangs(size);
        }
    }

    static List<Change> mixedClusterAndGangs(int pods) {
        return Stream.concat(
                        SyntheticObjects.mixedCluster(pods / PODS_PER_NODE).stream(),
                        SyntheticObjects.mixedGangs(pods).stream())
                .toList();
    }

    @Benchmark
    public Object place(AllPendingState state) {
        return SchedulerHarness.requireBinds(state.size, new SchedulerHarness().decide(state.objects));
    }

    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class RetainedHeapState {
        @Param("0")
        int size;

        public long retainedBytes;
    }

    /**
     * Measures the heap that the scheduler retains, including the facts that it references, as what is freed when it is
     * dropped.
     */
    @Benchmark
    @BenchmarkMode(Mode.SingleShotTime)
    @Warmup(iterations = 1)
    @Measurement(iterations = 1)
    public void retain(RetainedHeapState heap) {
        heap.retainedBytes = liveBytesWith(placed(heap.size)) - liveBytes();
    }

    private static SchedulerHarness placed(int pods) {
        var harness = new SchedulerHarness();
        SchedulerHarness.requireBinds(pods, harness.decide(mixedClusterAndGangs(pods)));
        return harness;
    }

    private static long liveBytesWith(SchedulerHarness harness) {
        try {
            return liveBytes();
        } finally {
            Reference.reachabilityFence(harness);
        }
    }

    private static long liveBytes() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getType() == MemoryType.HEAP)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }

    @State(Scope.Thread)
    public static class AllRunningState {
        @Param("0")
        int size;

        final SchedulerHarness harness = new SchedulerHarness();
        final List<Change> job = smallGang("one-more", 1, 1024);

        @Setup
        public void setUp() {
            List<Change> objects = mixedClusterAndGangs(size);
            harness.reportRunning(SchedulerHarness.requireBinds(size, harness.decide(objects)), objects);
        }
    }

    /** One small job is bound, reported as running, and deleted. */
    @Benchmark
    public Object oneMoreJob(AllRunningState state) {
        state.harness.reportRunning(
                SchedulerHarness.requireBinds(SMALL_GANG_SIZE, state.harness.decide(state.job)), state.job);
        return state.harness.decide(SchedulerHarness.deletions(state.job));
    }

    /**
     * A full cluster with a backlog of pending jobs. Each requests a different amount of memory, so no two share a
     * scheduling result.
     */
    @State(Scope.Thread)
    public static class BacklogState {
        private static final int NODES = 100;

        @Param("0")
        int size;

        final SchedulerHarness harness = new SchedulerHarness();
        final Map<String, List<Change>> jobs = new HashMap<>();
        final Deque<List<Change>> running = new ArrayDeque<>();

        @Setup
        public void setUp() {
            harness.decide(SyntheticObjects.queues());
            harness.decide(IntStream.range(0, NODES)
                    .mapToObj(index -> SyntheticObjects.node(
                            index, new SyntheticObjects.ResourceSpec("amd64", 32, 131_072, "", 0)))
                    .toList());
            for (int index = 0; index < NODES + size; index++) {
                List<Change> job = smallGang("job-" + index, 4, 1024 + index);
                jobs.put("bench/job-" + index, job);
                List<Effect.Bind> binds = harness.decide(job);
                if (index < NODES) {
                    start(binds);
                }
            }
        }

        void start(List<Effect.Bind> binds) {
            List<Change> job = requireNonNull(jobs.get(SchedulerHarness.requireBinds(SMALL_GANG_SIZE, binds)
                    .getFirst()
                    .gang()));
            harness.reportRunning(binds, job);
            running.add(job);
        }
    }

    /** The oldest job's pods go one by one, another job starts, and the first is submitted again. */
    @Benchmark
    public Object turnover(BacklogState state) {
        List<Change> ending = state.running.remove();
        state.start(SchedulerHarness.deletions(ending).stream()
                .flatMap(change -> state.harness.decide(List.of(change)).stream())
                .toList());
        return state.harness.decide(ending);
    }

    /**
     * One queue uses every GPU, in gangs of 1 to 16 pods with one GPU each. A second queue, with twice the weight, has
     * a gang that needs all GPUs of a tenth of the nodes.
     */
    @State(Scope.Thread)
    public static class FullClusterState {
        private static final int GPUS = 8;
        private static final int LARGEST_GANG = 16;
        private static final String GPU = "nvidia.com/gpu";

        @Param("0")
        int size;

        final List<Change> cluster = new ArrayList<>();
        List<Change> preemptor = List.of();
        SchedulerHarness harness = new SchedulerHarness();

        @Setup
        public void createObjects() {
            cluster.add(new Change.ConfigLoaded(SchedulerConfigParser.parse(
                    SchedulerConfig.BUILT_IN.replace("allocate,", "allocate, preempt, reclaim,"))));
            cluster.addAll(SyntheticObjects.queues());
            IntStream.range(0, size)
                    .forEach(index -> cluster.add(SyntheticObjects.node(
                            index, new SyntheticObjects.ResourceSpec("amd64", 64, 524_288, GPU, GPUS))));
            var random = new SplittableRandom(1);
            List<Change> runningJobs = new ArrayList<>();
            for (int left = size * GPUS, serial = 0; left > 0; serial++) {
                int pods = Math.min(left, 1 << random.nextInt(Integer.numberOfTrailingZeros(LARGEST_GANG) + 1));
                runningJobs.addAll(SyntheticObjects.gang(
                        "job-" + serial,
                        0,
                        List.of(new SyntheticObjects.TaskSpec(
                                "worker", pods, new SyntheticObjects.ResourceSpec("amd64", 4, 16_384, GPU, 1)))));
                left -= pods;
            }
            List<Effect.Bind> binds = SchedulerHarness.requireBinds(
                    size * GPUS,
                    new SchedulerHarness()
                            .decide(Stream.concat(cluster.stream(), runningJobs.stream())
                                    .toList()));
            runningJobs.stream().filter(PodGroupFacts.class::isInstance).forEach(cluster::add);
            cluster.addAll(SchedulerHarness.runningPods(binds, runningJobs));
            preemptor = SyntheticObjects.gang(
                    "large",
                    1,
                    List.of(new SyntheticObjects.TaskSpec(
                            "worker", size / 10, new SyntheticObjects.ResourceSpec("amd64", 32, 131_072, GPU, GPUS))));
        }

        @Setup(Level.Invocation)
        public void restartScheduler() {
            harness = new SchedulerHarness();
            harness.decide(cluster);
            // A long-running scheduler's cache is in the old generation. Promoting it here keeps that work out of the
            // measurement.
            System.gc();
        }
    }

    /** Covers two cycles: the one that sees the gang and writes its hold, and the one that evicts the victims. */
    @Benchmark
    public Object reclaim(FullClusterState state) {
        SchedulerHarness harness = state.harness;
        var group = (PodGroupFacts) state.preemptor.getFirst();
        Effect.UpdatePodGroupStatus hold =
                SchedulerHarness.effects(
                                harness.plan(state.preemptor, harness.now()), Effect.UpdatePodGroupStatus.class)
                        .stream()
                        .filter(write -> write.group().equals(group.ref()))
                        .findFirst()
                        .orElseThrow();
        List<Effect.Evict> evictions = SchedulerHarness.effects(
                harness.plan(List.of(SchedulerHarness.afterStatusWrite(group, hold)), harness.now()),
                Effect.Evict.class);
        int victims =
                evictions.stream().mapToInt(eviction -> eviction.pods().size()).sum();
        int needed = state.size / 10 * FullClusterState.GPUS;
        if (victims < needed || victims > needed * 1.1 + FullClusterState.LARGEST_GANG) {
            throw new IllegalStateException(victims + " pods were evicted, where " + needed + " are needed");
        }
        return evictions;
    }

    private static List<Change> smallGang(String name, int cpus, int memoryMib) {
        return SyntheticObjects.gang(
                name,
                0,
                List.of(new SyntheticObjects.TaskSpec(
                        "worker",
                        SMALL_GANG_SIZE,
                        new SyntheticObjects.ResourceSpec("amd64", cpus, memoryMib, "", 0))));
    }
}

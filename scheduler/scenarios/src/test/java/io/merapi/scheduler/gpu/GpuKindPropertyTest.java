package io.merapi.scheduler.gpu;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.AMD;
import static io.merapi.scheduler.fixture.MixedGpuCluster.INTEL;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.MixedGpuCluster.gpuKindsOf;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random clusters with several kinds of GPU, delayed watches and restarts. The test works out from the nodes alone
 * which jobs could start.
 */
class GpuKindPropertyTest {
    private static final List<String> VENDORS = List.of(NVIDIA, AMD, INTEL, AMD);
    private static final int KINDS = VENDORS.size();

    private record GpuJobRequest(JobWrapper job, int gpus, int smallestKind, boolean mixed) {}

    private final SchedulerFixture cluster = new SchedulerFixture().configure(SchedulerConfigs.WITH_PREEMPTION);
    private final List<NodeWrapper> nodes = new ArrayList<>();
    private final List<GpuJobRequest> requests = new ArrayList<>();

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 150));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void noGpuIdlesThatAWaitingJobCouldUseAndEvictionsStop(int seed) {
        var random = new Random(seed);
        cluster.delayWatches(random);
        for (int kind = 0; kind < KINDS; kind++) {
            cluster.gpuKind(
                    "k" + kind,
                    "{'resourceName': '%s', 'memory': '%dGi', 'nodeSelector': {'kind': '%d'}}"
                            .formatted(VENDORS.get(kind), 8 << kind, kind));
            for (int left = random.nextInt(3); left > 0; left--) {
                nodes.add(node("n" + nodes.size(), 64)
                        .with(VENDORS.get(kind), 1 + random.nextInt(3))
                        .label("kind", Integer.toString(kind)));
                cluster.add(nodes.getLast());
            }
        }
        IntStream.range(0, 3).forEach(queue -> cluster.add(queue("q" + queue).weight(1 + random.nextInt(4))));

        for (int step = 0; step < 14; step++) {
            submit("j" + step, random);
            cluster.advanceSeconds(random.nextInt(3));
            if (random.nextInt(4) == 0) {
                cluster.deleteJob(
                        requests.remove(random.nextInt(requests.size())).job().name);
            }
            if (random.nextInt(8) == 0) {
                cluster.restartScheduler();
            }
        }
        cluster.advanceSeconds(100);
        int evictions = cluster.evictedPods().size();
        cluster.advanceSeconds(100);

        assertThat(cluster.evictedPods()).hasSize(evictions);
        assertThat(cluster.invariants().checkPendingReasons()).isEmpty();
        for (GpuJobRequest request : requests) {
            Set<String> kinds = Set.copyOf(gpuKindsOf(cluster, request.job().name));
            assertThat(kinds).allMatch(kind -> kind.compareTo("k" + request.smallestKind()) >= 0);
            assertThat(request.mixed() || kinds.size() <= 1)
                    .as("%s keeps to one kind", request.job().name)
                    .isTrue();
            assertThat(couldGrow(request, kinds))
                    .as(
                            "%s waits beside free GPUs: %s",
                            request.job().name, request.job().message())
                    .isFalse();
        }
    }

    private void submit(String name, Random random) {
        int replicas = 1 + random.nextInt(3);
        int gpus = random.nextInt(5) == 0 ? 2 : 1;
        int kind = random.nextBoolean() ? 0 : random.nextInt(KINDS);
        boolean mixed = random.nextBoolean();
        JobWrapper job = job(
                        name,
                        pods(replicas)
                                .minAvailable(1 + random.nextInt(replicas))
                                .anyGpus(gpus, 8L << kind))
                .inQueue("q" + random.nextInt(3))
                .priority(random.nextInt(5) == 0 ? "high" : null)
                .annotated(Keys.MIX_GPU_KINDS, Boolean.toString(mixed));
        requests.add(new GpuJobRequest(job, gpus, kind, mixed));
        cluster.add(job);
    }

    private boolean couldGrow(GpuJobRequest request, Set<String> inUse) {
        int running = cluster.runningPods(request.job().name).size();
        int wanted = Math.max(1, request.job().minMember - running);
        LongSummaryStatistics freeSlots = IntStream.range(request.smallestKind(), KINDS)
                .filter(kind -> request.mixed() || inUse.isEmpty() || inUse.contains("k" + kind))
                .mapToLong(kind -> nodes.stream()
                        .filter(node -> node.labels.get("kind").equals(Integer.toString(kind)))
                        .mapToLong(node -> cluster.invariants().freeOn(node, VENDORS.get(kind)) / request.gpus())
                        .sum())
                .summaryStatistics();
        return running < request.job().tasks.getFirst().replicas
                && (request.mixed() ? freeSlots.getSum() : freeSlots.getMax()) >= wanted;
    }
}

package io.merapi.scheduler.gpu;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.AMD;
import static io.merapi.scheduler.fixture.MixedGpuCluster.INTEL;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.MixedGpuCluster.gpusUsedBy;
import static io.merapi.scheduler.fixture.MixedGpuCluster.mixedGpuCluster;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Queues share the GPUs of all vendors as one resource. */
class GpuFairShareTest {
    private static final String[] QUEUES = {"ml", "inference", "batch"};

    private final SchedulerFixture cluster = mixedGpuCluster();

    enum GpuRequestStyle {
        FOR_ANY_GPU,
        BY_VENDOR,
        AS_ONE_ELASTIC_JOB
    }

    private void requestEveryGpu(String queue, String prefix, GpuRequestStyle style) {
        if (style == GpuRequestStyle.AS_ONE_ELASTIC_JOB) {
            cluster.add(job(prefix, pods(4).minAvailable(1).cpu(4).anyGpu(6))
                    .inQueue(queue)
                    .annotated(Keys.MIX_GPU_KINDS, "true"));
            return;
        }
        List<String> vendors = List.of(AMD, AMD, NVIDIA, INTEL);
        IntStream.range(0, 4)
                .forEach(index -> cluster.add(job(
                                prefix + index,
                                style == GpuRequestStyle.BY_VENDOR
                                        ? pods(1).cpu(4).with(vendors.get(index), 1)
                                        : pods(1).cpu(4).anyGpu(6))
                        .inQueue(queue)));
    }

    @ParameterizedTest
    @EnumSource
    void threeQueuesHoldTwoOneAndOneWhoeverOfTheReclaimableCameFirst(GpuRequestStyle style) {
        for (List<String> order : List.of(List.of("ml", "batch", "inference"), List.of("batch", "ml", "inference"))) {
            order.forEach(queue -> {
                requestEveryGpu(queue, queue, style);
                cluster.advanceSeconds(20);
            });

            assertThat(gpusUsedBy(cluster.assertSteadyState(), QUEUES)).containsExactly(2L, 1L, 1L);
            cluster.jobNames().forEach(cluster::deleteJob);
            cluster.runUntilIdle();
        }
    }

    @ParameterizedTest
    @EnumSource
    void queuesThatComeTogetherEvictNobody(GpuRequestStyle style) {
        Stream.of(QUEUES).forEach(queue -> requestEveryGpu(queue, queue, style));

        assertThat(gpusUsedBy(cluster.assertSteadyState(), QUEUES)).containsExactly(2L, 1L, 1L);
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"FOR_ANY_GPU", "BY_VENDOR"})
    void whereInferenceCameFirstSharesAreReachedAsItsJobsEnd(GpuRequestStyle style) {
        requestEveryGpu("inference", "first", style);
        cluster.advanceSeconds(1);
        Stream.of(QUEUES).forEach(queue -> requestEveryGpu(queue, queue, style));
        assertThat(gpusUsedBy(cluster.assertSteadyState(), QUEUES)).containsExactly(0L, 4L, 0L);

        IntStream.range(0, 4)
                .forEach(index -> cluster.completePods("first" + index).advanceSeconds(5));

        assertThat(gpusUsedBy(cluster.assertSteadyState(), QUEUES)).containsExactly(2L, 1L, 1L);
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void useOfTheCpuPoolCostsNoGpu() {
        cluster.add(job("crunch", pods(8).minAvailable(1).nodeSelector(Keys.NODE_GROUP, "cpu"))
                .inQueue("batch"));
        requestEveryGpu("ml", "ml", GpuRequestStyle.FOR_ANY_GPU);
        cluster.advanceSeconds(1);
        requestEveryGpu("batch", "batch", GpuRequestStyle.FOR_ANY_GPU);

        assertThat(gpusUsedBy(cluster.assertSteadyState(), "ml", "batch")).containsExactly(3L, 1L);
        assertThat(cluster.runningPods("crunch")).hasSize(8);
    }

    @Test
    void aQueueThatCanUseOneDeviceGetsItThoughItsHolderHasOnlyItsShare() {
        cluster.add(job("pinned", pods(1).anyGpu(6)).inQueue("batch")).advanceSeconds(1);
        requestEveryGpu("ml", "ml", GpuRequestStyle.FOR_ANY_GPU);
        cluster.add(job("other", pods(1).anyGpu(6)).inQueue("batch")).advanceSeconds(1);
        assertThat(cluster.nodesOf("pinned")).containsExactly("elminster");

        cluster.add(job("speech", pods(1).with(NVIDIA, 1)).inQueue("inference"))
                .advanceSeconds(20)
                .assertSteadyState();

        assertThat(cluster.nodesOf("speech")).containsExactly("elminster");
        assertThat(gpusUsedBy(cluster, QUEUES)).containsExactly(2L, 1L, 1L);
    }

    @Test
    void aMixedGangTakesItsShareAroundWhatCannotBeTaken() {
        cluster.add(
                        job("speech", pods(1).with(NVIDIA, 1)).inQueue("inference"),
                        job("rerank", pods(1).with(INTEL, 1)).inQueue("inference"))
                .advanceSeconds(1);
        cluster.add(queue("batch").weight(1))
                .add(job("filler", pods(2).minAvailable(1).with(AMD, 1)).inQueue("batch"))
                .advanceSeconds(1);
        cluster.add(
                queue("ml").weight(40).onNodeGroups("gpu"),
                queue("inference").weight(40).unreclaimable());

        cluster.add(job("train", pods(2).anyGpu(6)).inQueue("ml").annotated(Keys.MIX_GPU_KINDS, "true"))
                .advanceSeconds(20)
                .assertSteadyState();

        assertThat(cluster.nodesOf("train")).containsExactlyInAnyOrder("drizzt", "khelben");
    }

    @Test
    void aHigherPriorityPreemptsOnWhicheverKindItCan() {
        cluster.add(job("speech", pods(1).with(NVIDIA, 1)).inQueue("inference")).advanceSeconds(1);
        requestEveryGpu("ml", "low", GpuRequestStyle.FOR_ANY_GPU);
        cluster.advanceSeconds(1)
                .add(job("urgent", pods(1).anyGpu(6)).inQueue("ml").priority("high"))
                .advanceSeconds(20)
                .assertSteadyState();

        assertThat(cluster.nodesOf("urgent")).containsExactly("drizzt");
        assertThat(cluster.evictedPods()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "nvidia.com/gpu, nvidia.com/gpu.replicas, 4",
        "gpu.intel.com/i915, gpu.intel.com/device-id.0300-56a0.count, 1"
    })
    void partsOfASharedDeviceCountAsFractions(String resource, String label, String value) {
        var shared = new SchedulerFixture()
                .configure(SchedulerConfigs.WITH_PREEMPTION)
                .add(
                        node("sliced", 16).with(resource, 4).label(label, value),
                        node("whole", 16).with(AMD, 3))
                .add(queue("slices"), queue("devices"));
        shared.add(job(
                                "hog",
                                task("s", 4).minAvailable(0).with(resource, 1),
                                task("d", 3).minAvailable(0).with(AMD, 1))
                        .minAvailable(1)
                        .inQueue("slices"))
                .advanceSeconds(1);

        shared.add(job("late", pods(3).minAvailable(1).with(AMD, 1)).inQueue("devices"))
                .advanceSeconds(20)
                .assertSteadyState();

        // The four slices count as one GPU, so "slices" also keeps one whole device. If they counted as four, it would
        // keep none.
        assertThat(gpusUsedBy(shared, "slices", "devices")).containsExactly(5L, 2L);
        assertThat(shared.queue("slices").allocated)
                .containsEntry(Keys.ANY_GPU, 2000L)
                .containsEntry(resource, 4L);
    }

    @Test
    void thirdsOfADeviceMakeAWholeOneUnderACapability() {
        var shared = new SchedulerFixture()
                .add(node("n", 16).with(NVIDIA, 6).label("nvidia.com/gpu.replicas", "3"))
                .add(queue("q").capability(Keys.ANY_GPU, 1));

        assertThat(shared.add(job("j", pods(6).minAvailable(1).with(NVIDIA, 1)).inQueue("q"))
                        .assertSteadyState()
                        .runningPods("j"))
                .hasSize(3);
    }

    @Test
    void aCapabilityOfAKindHoldsHoweverPodsAsk() {
        cluster.add(queue("ml")
                .onNodeGroups("gpu")
                .capability(Keys.GPU_OF_KIND + "strix-halo", 0)
                .capability(Keys.ANY_GPU, 2));
        cluster.add(
                        job("big", pods(1).anyGpu(40)).inQueue("ml"),
                        job("named", pods(2).minAvailable(1).with(AMD, 1)).inQueue("ml"))
                .advanceSeconds(1);
        cluster.add(job("small", pods(1).anyGpu(0, "strix-halo", "arc")).inQueue("ml"))
                .advanceSeconds(1)
                .add(job("third", pods(1).anyGpu(6)).inQueue("ml"))
                .advanceSeconds(1);

        assertThat(cluster.job("big").message())
                .isEqualTo(
                        "it needs 1 gpu.merapi.io/strix-halo, more than the capability of queue \"ml\", which is 0 gpu.merapi.io/strix-halo");
        assertThat(cluster.nodesOf("named")).containsExactly("drizzt");
        assertThat(cluster.nodesOf("small")).containsExactly("danilo");
        assertThat(cluster.job("third").reason()).isEqualTo("QueueAtCapability");
        assertThat(cluster.queue("ml").allocated)
                .containsEntry(Keys.GPU_OF_KIND + "arc", 1000L)
                .containsEntry(Keys.GPU_OF_KIND + "rdna2-680m", 1000L);
    }

    @ParameterizedTest
    @ValueSource(strings = {Keys.GPU_OF_KIND + "strix-halo", Keys.ANY_GPU})
    void aGuaranteeKeepsAKindOrAGpuFree(String resource) {
        cluster.add(queue("inference").onNodeGroups("gpu").guarantee(resource, 1));
        requestEveryGpu("ml", "ml", GpuRequestStyle.FOR_ANY_GPU);
        assertThat(gpusUsedBy(cluster.assertSteadyState(), "ml")).containsExactly(3L);

        assertThat(cluster.add(job("llm", pods(1).anyGpu(40)).inQueue("inference"))
                        .assertSteadyState()
                        .nodesOf("llm"))
                .containsExactly("khelben");
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void cpuWorkLeavesAFreeGpuItsNodeUntilThereIsNowhereElse() {
        cluster.add(job("crunch", pods(2).cpu(4)).inQueue("batch")).runUntilIdle();
        assertThat(cluster.nodesOf("crunch")).containsExactlyInAnyOrder("storm", "volo");

        cluster.add(job("train", pods(1).cpu(4).with(INTEL, 1)).inQueue("ml"))
                .runUntilIdle()
                .add(job("more", pods(4).cpu(4)).inQueue("batch"))
                .runUntilIdle();
        assertThat(cluster.nodesOf("more")).containsOnly("danilo");

        assertThat(cluster.add(job("last", pods(1).cpu(4)).inQueue("batch"))
                        .assertSteadyState()
                        .nodesOf("last"))
                .containsExactly("khelben");
    }

    @Test
    void queuesKeepToTheirPoolsWhateverTheyAskFor() {
        cluster.add(
                        job("gpu", pods(1).anyGpu(6)),
                        job("cpu", pods(3).minAvailable(1).cpu(4)),
                        job("prepare", pods(1)).inQueue("ml"))
                .assertSteadyState();

        assertThat(cluster.job("gpu").reason()).isEqualTo("NoMatchingNode");
        assertThat(cluster.job("gpu").message())
                .contains("outside the node groups of queue \"default\"", "could ever start");
        assertThat(cluster.nodesOf("cpu")).containsExactlyInAnyOrder("storm", "volo");
        assertThat(cluster.node(cluster.nodesOf("prepare").getFirst()).labels).containsEntry(Keys.NODE_GROUP, "gpu");
    }
}

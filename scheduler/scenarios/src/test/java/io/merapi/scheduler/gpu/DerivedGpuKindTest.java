package io.merapi.scheduler.gpu;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.MixedGpuCluster.gpuKindsOf;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Kinds of GPU that no GpuKind declares, and partitions of GPUs. */
class DerivedGpuKindTest {
    private static final String SMALL_MIG = "nvidia.com/mig-1g.5gb";
    private static final String LARGE_MIG = "nvidia.com/mig-3g.20gb";

    private final SchedulerFixture cluster =
            new SchedulerFixture().configure(SchedulerConfigs.WITH_PREEMPTION).add(queue("a"), queue("b"));

    private static NodeWrapper nvidia(String name, int gpus, String product, int gib) {
        return node(name, 64)
                .with(NVIDIA, gpus)
                .label("nvidia.com/gpu.product", product)
                .label("nvidia.com/gpu.memory", Integer.toString(gib << 10));
    }

    private static NodeWrapper mig(String name) {
        return node(name, 64)
                .with(SMALL_MIG, 4)
                .with(LARGE_MIG, 1)
                .label(SMALL_MIG + ".memory", "4864")
                .label(LARGE_MIG + ".memory", "19968");
    }

    @Test
    void aJobWaitsForTheFirstGpuNodeAndThenRunsThereDespiteItsTaint() {
        cluster.add(node("cpu", 8))
                .add(job("j", pods(1).anyGpus(8, 0)).inQueue("a"))
                .assertSteadyState();
        assertThat(cluster.job("j").reason()).isEqualTo("NoGpuKind");

        cluster.add(node("gpu", 8).with(NVIDIA, 8).tainted(NVIDIA)).assertSteadyState();

        assertThat(gpuKindsOf(cluster, "j")).containsExactly("nvidia-gpu");
        assertThat(cluster.queue("a").allocated).containsEntry(Keys.GPU_OF_KIND + "nvidia-gpu", 8000L);
    }

    @Test
    void podsKeepToTheirKindEvenWhereTheSelectorMatchesAnother() {
        cluster.add(nvidia("a-small", 1, "RTX-3060", 8), nvidia("b-large", 1, "RTX-3060", 12))
                .add(job("j", pods(2).minAvailable(1).anyGpu(10)).inQueue("a"))
                .assertSteadyState();

        assertThat(cluster.nodesOf("j")).containsExactly("b-large");
    }

    @Test
    void aCapabilityMayNameADerivedKind() {
        cluster.add(nvidia("t4", 4, "T4", 16))
                .add(queue("capped").capability(Keys.GPU_OF_KIND + "nvidia-t4-16gb", 1))
                .add(job("j", pods(3).minAvailable(1).with(NVIDIA, 1)).inQueue("capped"))
                .assertSteadyState();

        assertThat(cluster.runningPods("j")).hasSize(1);
    }

    @Test
    void aWaitingJobKeepsItsChoiceWhileTheDevicePluginRestarts() {
        cluster.add(nvidia("n", 1, "T4", 16))
                .add(
                        job("j", pods(2).minAvailable(1).anyGpu(10)).inQueue("a"),
                        job("next", pods(1).anyGpu(10)).inQueue("a"))
                .assertSteadyState();

        cluster.add(nvidia("n", 0, "T4", 16)).runUntilIdle();

        assertThat(cluster.job("next").reason()).isNotEqualTo("NoGpuKind");
        assertThat(cluster.job("next").annotations.get(Keys.GPU_CHOICE)).contains("nvidia-t4-16gb");
    }

    @Test
    void aRunningJobGoesOnWithTheKindThatIsDeclaredForItsNodes() {
        cluster.add(nvidia("n", 2, "T4", 16))
                .add(job("j", pods(3).minAvailable(1).anyGpu(10)).inQueue("a"))
                .assertSteadyState();

        cluster.gpuKind("t4", "{'resourceName': 'nvidia.com/gpu'}").add(nvidia("m", 1, "T4", 16));

        assertThat(gpuKindsOf(cluster.advanceSeconds(20).assertSteadyState(), "j"))
                .containsExactly("nvidia-t4-16gb", "nvidia-t4-16gb", "t4");
        assertThat(cluster.queue("a").allocated).containsEntry(Keys.GPU_OF_KIND + "t4", 3000L);
    }

    @Test
    void aJobGetsTheSmallestPartitionThatIsEnoughAndItsRanksMayBeOnOneCard() {
        cluster.add(mig("n"))
                .add(
                        job("ranks", pods(4).anyGpu(4)).inQueue("a"),
                        job("large", pods(1).anyGpu(10)).inQueue("b"))
                .assertSteadyState();

        assertThat(gpuKindsOf(cluster, "ranks")).hasSize(4).containsOnly("nvidia-mig-1g-5gb");
        assertThat(gpuKindsOf(cluster, "large")).containsExactly("nvidia-mig-3g-20gb");
        assertThat(List.of(cluster.queue("a"), cluster.queue("b")))
                .extracting(queue -> queue.allocated.get(Keys.ANY_GPU))
                .containsExactly(572L, 429L);
    }

    @Test
    void aPodWithSeveralGpusGetsPartitionsOnlyIfItListsThemOrNoWholeKindSuits() {
        cluster.add(mig("mig"))
                .add(job("alone", pods(1).anyGpus(2, 0)).inQueue("a"))
                .assertSteadyState();
        cluster.add(nvidia("whole", 2, "A100-40GB", 40))
                .add(job("listed", pods(1).anyGpus(2, 0, "nvidia-mig-1g-5gb")).inQueue("a"))
                .assertSteadyState();
        assertThat(cluster.nodesOf("alone")).containsExactly("mig");
        assertThat(cluster.nodesOf("listed")).containsExactly("mig");

        cluster.deleteJob("listed")
                .add(job("any", pods(1).anyGpus(2, 0)).inQueue("a"))
                .assertSteadyState();
        assertThat(cluster.nodesOf("any")).containsExactly("whole");
    }

    @Test
    void partitionsCountAsFractionsUnderACapability() {
        cluster.add(node("n", 64).with("amd.com/cpx_nps4", 16))
                .add(queue("capped").capability(Keys.ANY_GPU, 1))
                .add(job("j", pods(16).minAvailable(1).with("amd.com/cpx_nps4", 1))
                        .inQueue("capped"))
                .assertSteadyState();

        assertThat(cluster.runningPods("j")).hasSize(8);
    }

    @Test
    void partitionsAreReclaimedAsFractions() {
        cluster.add(node("n", 64).with(SMALL_MIG, 14))
                .add(job("first", pods(14).minAvailable(1).with(SMALL_MIG, 1)).inQueue("a"))
                .advanceSeconds(1)
                .add(job("second", pods(14).minAvailable(1).with(SMALL_MIG, 1)).inQueue("b"))
                .advanceSeconds(60)
                .assertSteadyState();

        assertThat(cluster.runningPods("first")).hasSize(7);
        assertThat(cluster.runningPods("second")).hasSize(7);
    }
}

package io.merapi.scheduler.devices;

import static io.merapi.scheduler.devices.DeviceCluster.ANY_GPU;
import static io.merapi.scheduler.devices.DeviceCluster.FPGA;
import static io.merapi.scheduler.devices.DeviceCluster.FPGA_DRIVER;
import static io.merapi.scheduler.devices.DeviceCluster.GPU;
import static io.merapi.scheduler.devices.DeviceCluster.NVIDIA;
import static io.merapi.scheduler.devices.DeviceCluster.elastic;
import static io.merapi.scheduler.devices.DeviceCluster.exactly;
import static io.merapi.scheduler.devices.DeviceCluster.firstAvailable;
import static io.merapi.scheduler.devices.DeviceCluster.podsFrom;
import static io.merapi.scheduler.devices.DeviceCluster.podsSharing;
import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The devices of ResourceClaims count against their queue's capability and guarantee, and show in its status. */
class DeviceQueueLimitsTest {
    private static final String SHARED_80_GI =
            "'allowMultipleAllocations': true, 'capacity': {'memory': {'value': '80Gi'}}";

    private final DeviceCluster dra = new DeviceCluster(SchedulerConfig.BUILT_IN);
    private final SchedulerFixture cluster = dra.cluster;

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void aQueueGetsNoMoreDevicesThanItsCapabilityAndTheReasonNamesTheClass(PodOwner owner) {
        dra.gpuNode("n", 8);
        cluster.add(queue("q").capability(GPU, 3))
                .add(job("a", podsFrom("gpu2", 1)).inQueue("q").owner(owner))
                .advanceSeconds(1)
                .add(job("b", podsFrom("gpu1", 2)).inQueue("q").owner(owner))
                .assertSteadyState();

        assertThat(cluster.queue("q").allocated).containsEntry(GPU, 2L).containsEntry(ANY_GPU, 2_000L);
        assertThat(cluster.job("b").reason()).isEqualTo("QueueAtCapability");
        assertThat(cluster.job("b").message()).contains("3 deviceclass/gpu");

        cluster.completePods("a").assertSteadyState();
        assertThat(dra.running("b")).isEqualTo(2);
    }

    @Test
    void aVcjobThatItsQueueCannotTakeGetsNoPods() {
        dra.gpuNode("n", 8);
        cluster.add(queue("q").capability(GPU, 3))
                .add(
                        job("runs", podsFrom("gpu2", 1)).inQueue("q"),
                        job("waits", podsFrom("gpu2", 1)).inQueue("q"))
                .add(job("never", podsFrom("gpu2", 2)).inQueue("q"))
                .assertSteadyState();

        assertThat(dra.running("runs")).isEqualTo(1);
        assertThat(cluster.podsOf("waits")).isEmpty();
        assertThat(cluster.podsOf("never")).isEmpty();
        assertThat(cluster.job("never").reason()).isEqualTo("ExceedsQueueCapability");
        assertThat(cluster.job("never").message()).contains("it needs 4 deviceclass/gpu");
    }

    @Test
    void aVcjobKeepsItsDevicesWhileItsPodsAreBeingCreated() {
        dra.gpuNode("n", 2);
        cluster.add(job("first", podsFrom("gpu2", 1)).podCreationPaused())
                .advanceSeconds(1)
                .add(job("second", podsFrom("gpu1", 1)).owner(PodOwner.CREATES_PODS_AT_ONCE))
                .advanceSeconds(3)
                .resumePodCreation("first")
                .assertSteadyState();

        assertThat(dra.running("first")).isEqualTo(1);
        assertThat(cluster.job("second").reason()).isEqualTo("NotEnoughResources");
        assertThat(cluster.job("second").message())
                .startsWith("waiting for free deviceclass/gpu: a pod needs 1 deviceclass/gpu");
    }

    @Test
    void aVcjobThatWaitsForDevicesOrForATemplateHoldsNoCpu() {
        dra.gpuNode("n", 1);
        cluster.add(job("runs", podsFrom("gpu1", 1)))
                .advanceSeconds(1)
                .add(
                        job("waits", podsFrom("gpu1", 1).cpu(60)).podCreationPaused(),
                        job("typo", podsFrom("gpu9", 1).cpu(2)).podCreationPaused())
                .advanceSeconds(1)
                .add(job("plain", pods(1).cpu(63)))
                .advanceSeconds(1);

        assertThat(dra.running("plain")).isEqualTo(1);
        assertThat(cluster.job("typo").message()).contains("ResourceClaimTemplate gpu9 does not exist");
    }

    @Test
    void aParentsCapabilityAndTheGpuTotalLimitDevicesToo() {
        dra.gpuNode("n", 8);
        cluster.add(
                        queue("team").capability(GPU, 3),
                        queue("child").parent("team"),
                        queue("total").capability(ANY_GPU, 2))
                .add(
                        elastic("a", podsFrom("gpu1", 5)).inQueue("child"),
                        elastic("b", podsFrom("gpu1", 5)).inQueue("total"))
                .assertSteadyState();

        assertThat(List.of(dra.running("a"), dra.running("b"))).containsExactly(3, 2);
        assertThat(dra.allocated("team", GPU)).isEqualTo(3);
    }

    @Test
    void allDevicesOfANodeCountAndTheNodeIsChosenByWhatTheQueueAllows() {
        dra.gpuNode("a-large", 8);
        dra.gpuNode("b-small", 2);
        dra.template("all", exactly("gpu", "'allocationMode': 'All'"));
        cluster.add(queue("q").capability(GPU, 5))
                .add(elastic("j", podsFrom("all", 2)).inQueue("q"))
                .assertSteadyState();

        assertThat(cluster.nodesOf("j")).containsExactly("b-small");
        assertThat(dra.allocated("q", GPU)).isEqualTo(2);
        assertThat(cluster.pod("j-w-1").reason()).isEqualTo("QueueAtCapability");
    }

    @Test
    void firstAvailableMovesOnWhenTheQueueHasUsedUpAClass() {
        dra.gpuNode("n", 4);
        dra.slice("n", FPGA_DRIVER, 4, "");
        dra.template("either", firstAvailable("gpu", "fpga"));
        cluster.add(queue("q").capability(GPU, 1).capability(FPGA, 2))
                .add(elastic("j", podsFrom("either", 4)).inQueue("q"))
                .assertSteadyState();

        assertThat(cluster.queue("q").allocated).containsEntry(GPU, 1L).containsEntry(FPGA, 2L);
        assertThat(cluster.pod("j-w-3").reason()).isEqualTo("QueueAtCapability");
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void aSharedClaimCountsOnceForAsLongAsAnyPodUsesIt(PodOwner owner) {
        dra.gpuNode("n", 4);
        dra.claim("shared", exactly("gpu", "'count': 2"));
        cluster.add(queue("q").capability(GPU, 2))
                .add(job("first", podsSharing("shared", 3)).inQueue("q").owner(owner))
                .advanceSeconds(2)
                .add(job("second", podsSharing("shared", 2)).inQueue("q").owner(owner))
                .assertSteadyState();
        assertThat(dra.running("second")).isEqualTo(2);
        assertThat(dra.allocated("q", GPU)).isEqualTo(2);

        cluster.deleteJob("first").assertSteadyState();
        assertThat(dra.allocated("q", GPU)).isEqualTo(2);

        cluster.deleteJob("second").assertSteadyState();
        assertThat(cluster.queue("q").allocated).doesNotContainKeys(GPU, ANY_GPU);
    }

    @Test
    void aClaimThatTwoQueuesShareIsChargedToTheOneThatCameFirst() {
        dra.gpuNode("n", 1);
        dra.claim("shared", exactly("gpu", ""));
        cluster.add(queue("z"), queue("a"))
                .add(job("z", podsSharing("shared", 1)).inQueue("z"))
                .advanceSeconds(5)
                .add(job("a", podsSharing("shared", 1)).inQueue("a"))
                .assertSteadyState();
        assertThat(List.of(dra.allocated("z", GPU), dra.allocated("a", GPU), dra.allocated("root", GPU)))
                .containsExactly(1L, 0L, 1L);

        cluster.deleteJob("z").assertSteadyState();
        assertThat(dra.allocated("a", GPU)).isEqualTo(1);
    }

    @Test
    void consumedCapacityCountsByItsDimensionAndAsAFractionOfAGpu() {
        cluster.add(node("n", 64));
        dra.slice("n", NVIDIA, 1, SHARED_80_GI);
        dra.template("20gi", exactly("gpu", "'capacity': {'requests': {'memory': '20Gi'}}"));
        cluster.add(queue("q").capability("memory.deviceclass/gpu", 50L << 30))
                .add(elastic("j", podsFrom("20gi", 4)).inQueue("q"))
                .assertSteadyState();

        assertThat(cluster.queue("q").allocated)
                .containsEntry(GPU, 2L)
                .containsEntry("memory.deviceclass/gpu", 40L << 30)
                .containsEntry(ANY_GPU, 500L);
        assertThat(cluster.pod("j-w-2").message()).contains("50Gi memory.deviceclass/gpu");
    }

    @ParameterizedTest
    @ValueSource(strings = {SHARED_80_GI, "'capacity': {'memory': {'value': '80Gi'}}"})
    void aClaimThatAsksForNoCapacityIsChargedAllThatItGets(String device) {
        cluster.add(node("n", 64));
        dra.slice("n", NVIDIA, 2, device);
        cluster.add(queue("q"), queue("other"))
                .add(job("first", podsFrom("gpu1", 1)).inQueue("q"))
                .advanceSeconds(1)
                .add(cluster.queue("q").capability("memory.deviceclass/gpu", 100L << 30))
                .add(job("second", podsFrom("gpu1", 1)).inQueue("q"))
                .assertSteadyState();

        assertThat(dra.allocated("q", "memory.deviceclass/gpu")).isEqualTo(80L << 30);
        assertThat(cluster.job("second").reason()).isEqualTo("QueueAtCapability");
    }

    @Test
    void theCapacityPluginsArgumentsTurnTheClassesOffButNotTheGpuTotal() {
        dra.deviceClass("limited", NVIDIA);
        dra.template("three", exactly("limited", "'count': 3"));
        dra.gpuNode("n", 4);
        cluster.configure(SchedulerConfig.BUILT_IN.replace(
                        "- name: proportion",
                        "- {name: capacity, arguments: {capacity.DynamicResourceAllocationEnable: false}}"))
                .add(queue("q").capability("deviceclass/limited", 1))
                .add(job("j", podsFrom("three", 1)).inQueue("q"))
                .assertSteadyState();
        assertThat(cluster.queue("q").allocated)
                .containsEntry(ANY_GPU, 3_000L)
                .doesNotContainKey("deviceclass/limited");

        cluster.configure(SchedulerConfigs.WITH_CAPACITY_PLUGIN).advanceSeconds(5);
        assertThat(dra.allocated("q", "deviceclass/limited")).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"b", ""})
    void aGuaranteeIsKeptFreeOnANodeOrOnTheNetwork(String where) {
        cluster.add(node("a", 1), node("b", 64));
        dra.slice(where, FPGA_DRIVER, 4, "");
        cluster.add(queue("kept").guarantee(FPGA, 3))
                .add(elastic("greedy", podsFrom("fpga1", 4).cpu(2)))
                .assertSteadyState();
        assertThat(dra.running("greedy")).isEqualTo(1);
        assertThat(cluster.pod("greedy-w-1").message()).contains("the free deviceclass/fpga is kept for the guarantee");

        cluster.add(job("owner", podsFrom("fpga3", 1)).inQueue("kept")).assertSteadyState();
        assertThat(dra.running("owner")).isEqualTo(1);
    }

    @Test
    void hugeCountsAreRefusedAndAGangThatCanNeverFitSaysSo() {
        dra.gpuNode("n", 4);
        dra.template("huge", exactly("gpu", "'count': " + Long.MAX_VALUE));
        cluster.add(
                        job("huge", podsFrom("huge", 2)),
                        job("wide", podsFrom("gpu4", 2)),
                        job("fine", podsFrom("gpu1", 1)))
                .add(job("endless", podsFrom("gpu1", 100).cpu(0).with("memory", 0))
                        .podCreationPaused())
                .advanceSeconds(1);

        assertThat(dra.running("fine")).isEqualTo(1);
        assertThat(cluster.job("huge").message()).contains("more than the 32 devices");
        assertThat(cluster.job("wide").reason()).isEqualTo("GangTooLarge");
        assertThat(cluster.job("endless").message()).contains("100 deviceclass/gpu");
    }

    @Test
    void adminAccessAndARequestThatOnlyNamesAClassGetNothingCounted() {
        dra.gpuNode("n", 1);
        dra.template("monitor", exactly("gpu", "'adminAccess': true"));
        cluster.add(job("monitor", podsFrom("monitor", 1)), job("pretends", pods(1).with(GPU, 1)))
                .assertSteadyState();

        assertThat(dra.running("monitor")).isEqualTo(1);
        assertThat(cluster.queue("default").allocated).doesNotContainKeys(GPU, ANY_GPU);
        assertThat(cluster.job("pretends").reason()).isEqualTo("Unsupported");
    }

    @Test
    void aPodWhoseDeviceIsWithdrawnStaysChargedAndIsNotEvicted() {
        dra.gpuNode("n", 3);
        cluster.add(job("j", podsFrom("gpu2", 1))).advanceSeconds(1);
        dra.slice("n", NVIDIA, 1, "");
        cluster.restartScheduler().assertSteadyState();

        assertThat(dra.allocated("default", GPU)).isEqualTo(2);
        assertThat(cluster.evictions()).isEmpty();
    }
}

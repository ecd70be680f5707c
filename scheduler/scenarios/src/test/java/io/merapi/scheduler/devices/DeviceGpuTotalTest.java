package io.merapi.scheduler.devices;

import static io.merapi.scheduler.devices.DeviceCluster.ANY_GPU;
import static io.merapi.scheduler.devices.DeviceCluster.FPGA;
import static io.merapi.scheduler.devices.DeviceCluster.FPGA_DRIVER;
import static io.merapi.scheduler.devices.DeviceCluster.GPU;
import static io.merapi.scheduler.devices.DeviceCluster.NVIDIA;
import static io.merapi.scheduler.devices.DeviceCluster.elastic;
import static io.merapi.scheduler.devices.DeviceCluster.firstAvailable;
import static io.merapi.scheduler.devices.DeviceCluster.podsFrom;
import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Devices that are GPUs count in the same total as those of device plugins. */
class DeviceGpuTotalTest {
    private static final String PLUGIN = "nvidia.com/gpu";

    private final DeviceCluster dra = new DeviceCluster(SchedulerConfigs.WITH_PREEMPTION);
    private final SchedulerFixture cluster = dra.cluster;

    @Test
    void aQueueThatHasItsShareFromADevicePluginGivesUpItsDraGpus() {
        cluster.add(node("plugin", 64).with(PLUGIN, 4));
        dra.gpuNode("dra", 4);
        cluster.add(queue("a"), queue("b"))
                .add(
                        elastic("old-way", pods(4).with(PLUGIN, 1)).inQueue("a"),
                        elastic("both", podsFrom("gpu1", 4)).inQueue("a"))
                .advanceSeconds(5);
        assertThat(dra.allocated("a", ANY_GPU)).isEqualTo(8_000);

        cluster.add(elastic("new", podsFrom("gpu1", 4)).inQueue("b")).assertSteadyState();
        assertThat(List.of(dra.running("old-way"), dra.running("both"), dra.running("new")))
                .containsExactly(4, 0, 4);
    }

    @Test
    void aQueueThatHasItsShareFromDraGivesUpItsPluginGpus() {
        cluster.add(node("plugin", 64).with(PLUGIN, 2));
        dra.gpuNode("dra", 2);
        cluster.add(queue("a"), queue("b"))
                .add(
                        elastic("old-way", pods(2).with(PLUGIN, 1)).inQueue("a"),
                        elastic("claims", podsFrom("gpu1", 2)).inQueue("a"))
                .advanceSeconds(5)
                .add(elastic("new", pods(2).with(PLUGIN, 1)).inQueue("b"))
                .assertSteadyState();

        assertThat(List.of(dra.running("old-way"), dra.running("claims"), dra.running("new")))
                .containsExactly(0, 2, 2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void cardsThatANodeOffersBothWaysCountOnceAndAreReclaimedEitherWay(boolean pluginFirst) {
        cluster.add(node("n", 64).with(PLUGIN, 4));
        dra.slice("n", NVIDIA, 4, "");
        List<JobWrapper> jobs = List.of(
                elastic("plugin", pods(4).with(PLUGIN, 1)).inQueue("a"),
                elastic("claims", podsFrom("gpu1", 4)).inQueue("b"));
        cluster.add(queue("a"), queue("b"))
                .keepEvictedPodsTerminating()
                .add(pluginFirst ? jobs.getFirst() : jobs.getLast())
                .advanceSeconds(5)
                .add(pluginFirst ? jobs.getLast() : jobs.getFirst())
                .advanceSeconds(5);
        assertThat(dra.running("plugin") + dra.running("claims")).isEqualTo(4);

        cluster.removeTerminatingPods()
                .advanceSeconds(10)
                .removeTerminatingPods()
                .assertSteadyState();
        assertThat(List.of(dra.running("plugin"), dra.running("claims"))).containsExactly(2, 2);
        assertThat(cluster.evictedPods()).hasSize(2);
    }

    @Test
    void theGpusOfAnotherVendorOnTheSameNodeAreAdded() {
        cluster.add(node("n", 64).with("gpu.intel.com/i915", 1));
        dra.slice("n", NVIDIA, 1, "");
        cluster.add(job("plugin", pods(1).with("gpu.intel.com/i915", 1)), job("claims", podsFrom("gpu1", 1)))
                .assertSteadyState();

        assertThat(dra.allocated("default", ANY_GPU)).isEqualTo(2_000);
    }

    @ParameterizedTest
    @CsvSource(
            quoteCharacter = '"',
            value = {
                "profile, 3g.20gb, 429",
                "profile, 1g.5gb+me, 143",
                "partitionProfile, cpx_nps4, 125",
                "partitionProfile, spx_nps1, 1000"
            })
    void aPartitionCountsAsItsPartOfACard(String attribute, String profile, long thousandths) {
        cluster.add(node("n", 64));
        dra.slice("n", NVIDIA, 2, "'attributes': {'%s': {'string': '%s'}}".formatted(attribute, profile));
        cluster.add(job("j", podsFrom("gpu1", 1))).assertSteadyState();

        assertThat(cluster.queue("default").allocated).containsEntry(GPU, 1L).containsEntry(ANY_GPU, thousandths);
    }

    @Test
    void otherDevicesAreNoGpus() {
        dra.fpgaNode("n", 2);
        cluster.add(job("j", podsFrom("fpga2", 1))).assertSteadyState();

        assertThat(cluster.queue("default").allocated).containsEntry(FPGA, 2L).doesNotContainKey(ANY_GPU);
    }

    @Test
    void idleDraGpusKeepCpuFromPodsWithoutClaimsOnly() {
        dra.gpuNode("a-gpus", 4);
        cluster.add(node("b-plain", 64));
        dra.slice("b-plain", FPGA_DRIVER, 1, "");
        dra.template("either", firstAvailable("gpu", "fpga"));
        cluster.add(
                        job("plain", pods(1).cpu(30)),
                        job("claims", podsFrom("either", 1).cpu(30)))
                .assertSteadyState();

        assertThat(cluster.nodesOf("plain")).containsExactly("b-plain");
        assertThat(cluster.nodesOf("claims")).containsExactly("a-gpus");
    }

    @Test
    void whyNamesTheClassAndWhoHasItsDevices() {
        dra.gpuNode("n", 2);
        cluster.add(job("holder", podsFrom("gpu2", 1)))
                .advanceSeconds(1)
                .add(job("waits", podsFrom("gpu1", 1)))
                .advanceSeconds(5);

        assertThat(cluster.explain("waits").resource()).isEqualTo(GPU);
        assertThat(cluster.explain("waits").holders())
                .singleElement()
                .matches(holder -> holder.ref().name().equals("holder") && holder.amount() == 2);
    }
}

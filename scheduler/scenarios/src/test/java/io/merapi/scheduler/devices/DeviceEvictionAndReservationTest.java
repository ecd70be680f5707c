package io.merapi.scheduler.devices;

import static io.merapi.scheduler.devices.DeviceCluster.ANY_GPU;
import static io.merapi.scheduler.devices.DeviceCluster.FPGA;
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

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.inmemory.store.StoreEvent;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Preempt and reclaim free devices, and reservation keeps them for a gang that has waited long. */
class DeviceEvictionAndReservationTest {
    private final DeviceCluster dra = new DeviceCluster(SchedulerConfigs.WITH_PREEMPTION);
    private final SchedulerFixture cluster = dra.cluster;

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void aHigherPriorityEvictsOnlyThePodsWhoseDevicesItNeeds(PodOwner owner) {
        dra.gpuNode("n", 4);
        cluster.add(elastic("low", podsFrom("gpu1", 4)), job("no-devices", pods(2)))
                .advanceSeconds(5)
                .add(job("urgent", podsFrom("gpu2", 1)).priority("high").owner(owner))
                .assertSteadyState();

        assertThat(dra.running("urgent")).isEqualTo(1);
        assertThat(cluster.evictedPods()).containsExactlyInAnyOrder("low-w-2", "low-w-3");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void thePreemptorKeepsTheDevicesUntilTheVictimsClaimsAreDeallocated(boolean restarts) {
        dra.gpuNode("n", 4);
        cluster.add(elastic("low", podsFrom("gpu1", 4)))
                .advanceSeconds(5)
                .delayResourceClaimController(Duration.ofSeconds(20))
                .add(job("urgent", podsSharing("two", 1)).priority("high"));
        dra.claim("two", exactly("gpu", "'count': 2"));
        cluster.advanceSeconds(5);
        if (restarts) {
            cluster.restartScheduler();
        }
        cluster.advanceSeconds(5);
        assertThat(cluster.job("urgent").reason()).isEqualTo("WaitingForClaims");
        assertThat(cluster.job("urgent").message()).contains("deallocated");

        cluster.advanceSeconds(60).assertSteadyState();
        assertThat(dra.running("urgent")).isEqualTo(1);
        assertThat(cluster.evictedPods()).hasSize(2);
    }

    @Test
    void thePreemptorWaitsForSlowVictimsAndNobodyTakesTheFirstDeviceThatComesFree() {
        dra.gpuNode("n", 2);
        cluster.keepEvictedPodsTerminating()
                .add(job("a", podsFrom("gpu1", 1)), job("b", podsFrom("gpu1", 1)))
                .advanceSeconds(5)
                .add(job("urgent", podsFrom("gpu2", 1)).priority("high"), job("other", podsFrom("gpu1", 1)))
                .advanceSeconds(5);
        assertThat(cluster.job("urgent").reason()).isEqualTo("WaitingForEvictions");

        cluster.delete(cluster.pod("a-w-0")).advanceSeconds(8);
        assertThat(dra.running("other") + dra.running("a") + dra.running("urgent"))
                .isZero();

        cluster.removeTerminatingPods().assertSteadyState();
        assertThat(dra.running("urgent")).isEqualTo(1);
        assertThat(cluster.evictedPods()).hasSize(2);
    }

    @Test
    void aSharedClaimIsFreedOnlyByEvictingAllItsPods() {
        dra.gpuNode("n", 1);
        dra.claim("shared", exactly("gpu", ""));
        cluster.priorityClass("top", 1000)
                .add(
                        job("low", podsSharing("shared", 1)),
                        job("top", podsSharing("shared", 1)).priority("top"))
                .advanceSeconds(5)
                .add(job("urgent", podsFrom("gpu1", 1)).priority("high"))
                .advanceSeconds(15);
        assertThat(cluster.evictions()).isEmpty();

        cluster.add(job("also-low", podsSharing("shared", 1)))
                .advanceSeconds(1)
                .deleteJob("top")
                .assertSteadyState();
        assertThat(cluster.evictedPods()).containsExactlyInAnyOrder("low-w-0", "also-low-w-0");
        assertThat(dra.running("urgent")).isEqualTo(1);
    }

    @Test
    void aNewPodOfTheVictimsClaimDoesNotKeepItsDevicesFromThePreemptor() {
        dra.gpuNode("n", 1);
        dra.claim("model", exactly("gpu", ""));
        cluster.keepEvictedPodsTerminating()
                .add(job("old", podsSharing("model", 1)))
                .advanceSeconds(5)
                .add(job("urgent", podsFrom("gpu1", 1)).priority("high"))
                .advanceSeconds(1)
                .add(job("replacement", podsSharing("model", 1)))
                .advanceSeconds(5);
        assertThat(cluster.job("replacement").message())
                .contains("keep the devices of ResourceClaim model for another pod");

        cluster.removeTerminatingPods().assertSteadyState();
        assertThat(dra.running("urgent")).isEqualTo(1);
        assertThat(cluster.evictedPods()).containsExactly("old-w-0");
    }

    @Test
    void nobodyIsEvictedForAClaimThatNoControllerWouldDeallocate() {
        dra.gpuNode("n", 1);
        cluster.apply(ResourceClaim.class, """
                {'metadata': {'namespace': 'ns', 'name': 'by-hand'}, 'spec': {'devices': {'requests': [%s]}}, 'status': {'allocation':
                 {'devices': {'results': [{'request': 'r', 'driver': 'gpu.nvidia.com', 'pool': 'n', 'device': 'd0'}]}}}}""".formatted(exactly("gpu", "")));
        cluster.add(job("low", podsSharing("by-hand", 1)))
                .advanceSeconds(5)
                .add(job("urgent", podsFrom("gpu1", 1)).priority("high"))
                .assertSteadyState();

        assertThat(dra.allocated("default", GPU)).isEqualTo(1);
        assertThat(cluster.evictions()).isEmpty();
    }

    @Test
    void aPreemptorMakesRoomWithinItsQueuesCapability() {
        dra.gpuNode("n", 8);
        cluster.add(queue("q").capability(GPU, 2))
                .add(elastic("low", podsFrom("gpu1", 2)).inQueue("q"))
                .advanceSeconds(5)
                .add(job("urgent", podsFrom("gpu1", 1)).inQueue("q").priority("high"))
                .assertSteadyState();

        assertThat(dra.running("urgent")).isEqualTo(1);
        assertThat(cluster.evictedPods()).containsExactly("low-w-1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpu1", "fpga1", "either"})
    void queuesReclaimDevicesByTheirWeights(String template) {
        dra.gpuNode("g", template.equals("gpu1") ? 8 : 0);
        dra.fpgaNode("f", 8);
        dra.template("either", firstAvailable("gpu", "fpga"));
        cluster.add(queue("small"), queue("large").weight(3))
                .add(elastic("first", podsFrom(template, 8)).inQueue("small"))
                .advanceSeconds(5)
                .add(elastic("second", podsFrom(template, 8)).inQueue("large"))
                .assertSteadyState();

        assertThat(List.of(dra.running("first"), dra.running("second"))).containsExactly(2, 6);
        assertThat(cluster.evictedPods()).hasSize(6);
    }

    @Test
    void underTheCapacityPluginAQueueReclaimsWhatItDeservesOfAnyAlternative() {
        dra.gpuNode("g", 2);
        dra.fpgaNode("f", 4);
        dra.template("either", firstAvailable("gpu", "fpga"));
        cluster.configure(SchedulerConfigs.WITH_CAPACITY_PLUGIN)
                .add(
                        queue("lender").deserved(FPGA, 3),
                        queue("borrower").deserved(FPGA, 1).deserved(GPU, 2))
                .add(elastic("borrows", podsFrom("either", 6)).inQueue("borrower"))
                .advanceSeconds(5)
                .add(elastic("owns", podsFrom("either", 6)).inQueue("lender"))
                .assertSteadyState();

        assertThat(cluster.queue("lender").allocated).containsEntry(FPGA, 3L).doesNotContainKey(GPU);
        assertThat(cluster.evictedPods()).hasSize(3);
    }

    @Test
    void reclaimFindsTheNodeWhoseDevicesMatchTheSelector() {
        IntStream.range(0, 6).forEach(index -> dra.gpuNode("plain" + index, 2));
        cluster.add(node("special", 64));
        dra.slice("special", NVIDIA, 1, "'attributes': {'fast': {'bool': true}}");
        dra.template(
                "fast",
                exactly("gpu", "'selectors': [{'cel': {'expression': 'has(device.attributes[device.driver].fast)'}}]"));
        cluster.add(queue("a"), queue("b"))
                .add(job("oldest", podsFrom("fast", 1)).inQueue("a"))
                .advanceSeconds(100);
        IntStream.range(0, 12)
                .forEach(index ->
                        cluster.add(job("j" + index, podsFrom("gpu1", 1)).inQueue("a")));
        cluster.advanceSeconds(5)
                .add(job("picky", podsFrom("fast", 1)).inQueue("b"))
                .assertSteadyState();

        assertThat(cluster.evictedPods()).containsExactly("oldest-w-0");
        assertThat(cluster.nodesOf("picky")).containsExactly("special");
    }

    @Test
    void devicesThatACrashLeftAllocatedForPodsThatCannotStartAreGivenBack() {
        dra.gpuNode("n", 2);
        dra.claim("left", exactly("gpu", ""));
        cluster.add(job("first", podsSharing("left", 1).nodeSelector("zone", "gone")))
                .markInqueue("first")
                .advanceSeconds(1);
        cluster.apply(ResourceClaim.class, """
                {'metadata': {'name': 'left', 'namespace': 'ns', 'finalizers': ['resource.kubernetes.io/delete-protection']},
                 'spec': {'devices': {'requests': [{'name': 'r', 'exactly': {'deviceClassName': 'gpu'}}]}},
                 'status': {'reservedFor': [{'resource': 'pods', 'name': 'first-w-0', 'uid': '%s'}],
                   'allocation': {'devices': {'results': [{'request': 'r', 'driver': '%s', 'pool': 'n', 'device': 'd0'}]}}}}""".formatted(cluster.podsOf("first").getFirst().uid, NVIDIA))
                .restartScheduler()
                .add(job("second", podsFrom("gpu1", 2)))
                .advanceSeconds(50);
        assertThat(List.of(dra.running("first"), dra.running("second"))).containsExactly(0, 0);

        cluster.advanceSeconds(20).assertSteadyState();
        assertThat(dra.running("second")).isEqualTo(2);
    }

    @Test
    void aGangThatNoKindOfGpuHasTheDevicesForKeepsItsPods() {
        cluster.add(node("a", 8).with("nvidia.com/gpu", 2), node("b", 8).with("amd.com/gpu", 2));
        List.of("a", "b").forEach(node -> dra.slice(node, DeviceCluster.FPGA_DRIVER, 2, ""));
        cluster.add(job("j", podsFrom("fpga2", 2).anyGpu(0))).advanceSeconds(5).assertSteadyState();
        var created = new ArrayList<StoreEvent>();

        cluster.observe(created::add).advanceSeconds(600);

        assertThat(cluster.job("j").reason()).isEqualTo("GangTooLarge");
        assertThat(created).isEmpty();
    }

    @Test
    void evictionFreesAShareOfADevice() {
        cluster.add(node("n", 64));
        dra.slice("n", NVIDIA, 1, "'allowMultipleAllocations': true, 'capacity': {'memory': {'value': '80Gi'}}");
        dra.template("20gi", exactly("gpu", "'capacity': {'requests': {'memory': '20Gi'}}"));
        dra.template("40gi", exactly("gpu", "'capacity': {'requests': {'memory': '40Gi'}}"));
        cluster.add(queue("a"), queue("b"))
                .add(elastic("small", podsFrom("20gi", 4)).inQueue("a"))
                .advanceSeconds(5)
                .add(elastic("large", podsFrom("40gi", 2)).inQueue("b"))
                .assertSteadyState();

        assertThat(List.of(dra.allocated("a", ANY_GPU), dra.allocated("b", ANY_GPU)))
                .containsExactly(500L, 500L);
        assertThat(cluster.evictedPods()).hasSize(2);
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void aGangThatNeedsAllDevicesIsNotStarvedBySmallJobs(PodOwner owner) {
        dra.gpuNode("a", 2);
        dra.gpuNode("b", 2);
        cluster.configure(SchedulerConfig.BUILT_IN);
        for (int step = 0; step < 40; step++) {
            cluster.add(job("small" + step, podsFrom("gpu1", 1)).runsFor(200)).advanceSeconds(60);
            if (step == 3) {
                cluster.add(job("wide", podsFrom("gpu2", 2)).owner(owner));
            }
            if (step % 7 == 0) {
                cluster.restartScheduler();
            }
        }

        assertThat(dra.running("wide")).isEqualTo(2);
        assertThat(cluster.evictions()).isEmpty();
    }

    @Test
    void aShortJobIsBackfilledOntoReservedDevices() {
        dra.gpuNode("n", 4);
        cluster.configure(SchedulerConfig.BUILT_IN)
                .add(job("long", podsFrom("gpu2", 1)).runningEstimate(7200).runsFor(7200))
                .advanceSeconds(1)
                .add(job("wide", podsFrom("gpu4", 1)))
                .advanceSeconds(1800);
        assertThat(cluster.job("wide").message()).contains("reserved for it");

        cluster.add(
                        job("unknown", podsFrom("gpu1", 1)),
                        job("short", podsFrom("gpu1", 1)).runningEstimate(600).runsFor(500))
                .advanceSeconds(10);
        assertThat(List.of(dra.running("short"), dra.running("unknown"))).containsExactly(1, 0);

        cluster.advanceSeconds(5500);
        assertThat(dra.running("wide")).isEqualTo(1);
    }

    @Test
    void aGangThatLosesAPodKeepsItsDeviceForTheReplacement() {
        dra.gpuNode("n", 2);
        cluster.add(job("gang", podsFrom("gpu1", 2)))
                .advanceSeconds(5)
                .add(job("other", podsFrom("gpu1", 1)))
                .advanceSeconds(5)
                .delayResourceClaimController(Duration.ofSeconds(1));
        cluster.job("gang").podCreationPaused();
        cluster.delete(cluster.pod("gang-w-1"))
                .advanceSeconds(3)
                .resumePodCreation("gang")
                .assertSteadyState();

        assertThat(List.of(dra.running("gang"), dra.running("other"))).containsExactly(2, 0);
    }
}

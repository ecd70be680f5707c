package io.merapi.scheduler.vgpu;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.Vgpus.CORES;
import static io.merapi.scheduler.fixture.Vgpus.LEDGER;
import static io.merapi.scheduler.fixture.Vgpus.MEMORY;
import static io.merapi.scheduler.fixture.Vgpus.NUMBER;
import static io.merapi.scheduler.fixture.Vgpus.PERCENTAGE;
import static io.merapi.scheduler.fixture.Vgpus.cardsOf;
import static io.merapi.scheduler.fixture.Vgpus.vgpuNode;
import static io.merapi.scheduler.fixture.Vgpus.vgpuPods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.status.VgpuFigures;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How vGPUs count in queues, and how eviction and reservation free them. */
class VgpuAccountTest {
    private final SchedulerFixture cluster = new SchedulerFixture().configure(SchedulerConfigs.WITH_PREEMPTION);

    @Test
    void aQueueIsChargedTheMemoryAndCoresOfAllCards() {
        cluster.add(vgpuNode("n", 1000, 1000))
                .add(
                        job("a", vgpuPods(1, 300).with(NUMBER, 2).with(CORES, 10)),
                        job("b", vgpuPods(1, 0).with(PERCENTAGE, 50)))
                .advanceSeconds(2);

        assertThat(cluster.queue("default").allocated)
                .containsAllEntriesOf(Map.of(NUMBER, 3L, MEMORY, 1100L, CORES, 20L, "merapi.io/gpu", 1100L))
                .doesNotContainKey(PERCENTAGE);
        cluster.assertSteadyState();
    }

    @ParameterizedTest
    @CsvSource({
        "volcano.sh/vgpu-memory, 1000, 300, 0",
        "volcano.sh/vgpu-memory, 1000, 0, 30",
        "volcano.sh/vgpu-cores, 30, 1, 0",
        "merapi.io/gpu, 1, 300, 0"
    })
    void aCapabilityCountsEachCardOfAWaitingPod(String resource, long capability, int memory, int percentage) {
        cluster.add(vgpuNode("n", 1000, 1000))
                .add(queue("q").capability(resource, capability))
                .add(job(
                                "j",
                                vgpuPods(2, memory)
                                        .minAvailable(1)
                                        .with(NUMBER, 2)
                                        .with(PERCENTAGE, percentage)
                                        .with(CORES, 10))
                        .inQueue("q"))
                .runUntilIdle();

        assertThat(cluster.nodesOf("j")).hasSize(1);
        assertThat(cluster.job("j").message()).contains("the capability of queue \"q\"", resource);
    }

    @Test
    void smallPodsCountByTheirMemoryAndNotByTheirSlots() {
        cluster.add(vgpuNode("n", 1000, 1000))
                .add(queue("q").capability("merapi.io/gpu", 1))
                .add(job("j", vgpuPods(20, 50))
                        .minResources(Map.of(NUMBER, 20L, MEMORY, 1000L))
                        .inQueue("q"))
                .runUntilIdle();

        assertThat(cluster.nodesOf("j")).hasSize(20);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "n-0,NVIDIA,1,0:", "elsewhere,NVIDIA,600,0:", "n-0,NVIDIA,-600,0:", ";;;,"})
    void anEditedLedgerFreesNeitherTheCardNorTheQueue(String ledger) {
        cluster.add(vgpuNode("n", 1000)).add(job("tenant", vgpuPods(1, 600))).runUntilIdle();
        PodWrapper pod = cluster.pod("tenant-w-0");
        pod.annotations.put(LEDGER, ledger);
        cluster.update(pod)
                .add(job("next", vgpuPods(1, 600)))
                .advanceSeconds(2)
                .restartScheduler()
                .advanceSeconds(2);

        assertThat(cluster.nodesOf("next")).isEmpty();
        assertThat(cluster.queue("default").allocated)
                .containsEntry(MEMORY, 600L)
                .containsEntry("merapi.io/gpu", 600L);
    }

    @Test
    void aLedgerThatIsEditedToAnotherCardIsIgnored() {
        cluster.add(vgpuNode("n", 1000, 1000))
                .add(job("tenant", vgpuPods(1, 600)))
                .runUntilIdle();
        PodWrapper pod = cluster.pod("tenant-w-0");
        pod.annotations.put(LEDGER, "n-0,NVIDIA,600,0:");
        cluster.update(pod)
                .add(job("next", vgpuPods(1, 600).annotated("volcano.sh/vgpu-use-gpuuuid", "n-1")))
                .runUntilIdle();

        assertThat(cluster.nodesOf("next")).isEmpty();
    }

    @Test
    void aPodWithoutALedgerMayBeOnAnyCard() {
        cluster.add(vgpuNode("n", 1000, 1000))
                .addOtherSchedulersPod("n", vgpuPods(1, 600))
                .add(job("large", vgpuPods(1, 500)), job("small", vgpuPods(1, 400)))
                .advanceSeconds(20);

        assertThat(cluster.nodesOf("large")).isEmpty();
        assertThat(cluster.nodesOf("small")).hasSize(1);
    }

    @Test
    void bothContainersOfAPodThatVolcanoPutOnOneCardCount() {
        TaskWrapper two = vgpuPods(1, 300)
                .spec(spec -> spec.addToContainers(spec.buildFirstContainer()))
                .annotated(LEDGER, "n-0,NVIDIA,300,0:;n-0,NVIDIA,300,0:");
        cluster.add(vgpuNode("n", 1000, 1000))
                .addOtherSchedulersPod("n", two)
                .add(job("j", vgpuPods(3, 500).minAvailable(1)))
                .runUntilIdle();

        assertThat(cardsOf(cluster, "j")).containsExactly("n-1", "n-1");
    }

    @Test
    void preemptionFreesOneCardAndNotMemoryThatIsSpreadOverTwo() {
        cluster.add(vgpuNode("n", 1000, 1000));
        IntStream.range(0, 4)
                .forEach(index -> cluster.add(job(
                                "low" + index,
                                vgpuPods(1, 500).annotated("volcano.sh/vgpu-use-gpuuuid", "n-" + index % 2)))
                        .advanceSeconds(1));
        cluster.add(job("urgent", vgpuPods(1, 900)).priority("high")).advanceSeconds(5);

        assertThat(cluster.nodesOf("urgent")).hasSize(1);
        assertThat(cluster.evictedPods())
                .isIn(Stream.of("0 2", "2 0", "1 3", "3 1")
                        .map(pair -> Stream.of(pair.split(" ", -1))
                                .map(index -> "low" + index + "-w-0")
                                .toList())
                        .toList());
    }

    @Test
    void nothingIsEvictedForAPodThatNoCardCouldTake() {
        cluster.add(vgpuNode("n", 1000, 1000)).add(job("low", vgpuPods(2, 600))).runUntilIdle();
        cluster.add(
                        job("large", vgpuPods(1, 1500)).priority("high"),
                        job("pinned", vgpuPods(1, 600).annotated("volcano.sh/vgpu-use-gpuuuid", "gone"))
                                .priority("high"))
                .advanceSeconds(30);

        assertThat(cluster.evictions()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPreemptorThatNeedsTheCardAloneWaitsUntilItsVictimHasLeft(boolean byRule) {
        cluster.configure(SchedulerConfigs.withPlugin(
                        SchedulerConfigs.WITH_PREEMPTION,
                        "deviceshare, arguments: {deviceshare.GPUExclusiveRules: [{alone: 'yes'}]}"))
                .keepEvictedPodsTerminating()
                .add(vgpuNode("n", 1000))
                .add(job("low", vgpuPods(1, 1).label("alone", "yes")))
                .runUntilIdle();
        cluster.add(job(
                                "urgent",
                                byRule
                                        ? vgpuPods(1, 1).label("alone", "yes")
                                        : vgpuPods(1, 1).with(CORES, 100))
                        .priority("high"))
                .advanceSeconds(5);
        assertThat(cluster.evictedPods()).containsExactly("low-w-0");
        assertThat(cluster.nodesOf("urgent")).isEmpty();

        assertThat(cluster.removeTerminatingPods().runUntilIdle().nodesOf("urgent"))
                .hasSize(1);
    }

    @Test
    void aPreemptorThatAsksForNoCoresGetsACardWhoseCoresWereAllTaken() {
        cluster.add(vgpuNode("n", 1000))
                .add(
                        job("a", vgpuPods(1, 1).with(CORES, 50)),
                        job("b", vgpuPods(1, 1).with(CORES, 50)))
                .runUntilIdle();
        cluster.add(job("urgent", vgpuPods(1, 1)).priority("high")).advanceSeconds(30);

        assertThat(cluster.nodesOf("urgent")).hasSize(1);
        assertThat(cluster.evictedPods()).hasSize(1);
    }

    @Test
    void aQueueReclaimsItsShareOfTheCards() {
        cluster.add(vgpuNode("n", 1000, 1000))
                .add(queue("a"), queue("b"))
                .add(job("greedy", vgpuPods(4, 500).minAvailable(1)).inQueue("a"))
                .runUntilIdle();
        cluster.add(job("fair", vgpuPods(4, 500).minAvailable(1)).inQueue("b")).advanceSeconds(30);

        assertThat(cluster.nodesOf("greedy")).hasSize(2);
        assertThat(cluster.nodesOf("fair")).hasSize(2);
        cluster.assertSteadyState();
    }

    @Test
    void aQueueReclaimsTheMemoryThatItDeserves() {
        cluster.configure(SchedulerConfigs.WITH_CAPACITY_PLUGIN)
                .add(vgpuNode("n", 1000, 1000))
                .add(queue("a").deserved(MEMORY, 500), queue("b").deserved(MEMORY, 1500))
                .add(job("greedy", vgpuPods(4, 500).minAvailable(1)).inQueue("a"))
                .runUntilIdle();
        cluster.add(job("fair", vgpuPods(4, 500).minAvailable(1)).inQueue("b")).advanceSeconds(30);

        assertThat(cluster.nodesOf("fair")).hasSize(3);
    }

    @Test
    void aWholeCardIsReservedAgainstAStreamOfSmallPods() {
        cluster.configure(SchedulerConfig.BUILT_IN).add(vgpuNode("n", 1000));
        cluster.add(job("first", vgpuPods(1, 100)).runsFor(100)).runUntilIdle().add(job("whole", vgpuPods(1, 0)));
        for (int index = 0; index < 60 && cluster.nodesOf("whole").isEmpty(); index++) {
            cluster.add(job("small" + index, vgpuPods(1, 100)).runsFor(100)).advanceSeconds(60);
        }

        assertThat(cluster.nodesOf("whole")).hasSize(1);
    }

    @Test
    void theGaugesShowEachCardAndEachPodOnIt() {
        cluster.add(vgpuNode("n", 1000, 2000))
                .add(job("j", vgpuPods(2, 300).with(CORES, 10).annotated("volcano.sh/vgpu-use-gpuuuid", "n-1")))
                .runUntilIdle();

        assertThat(cluster.metrics().vgpus().cards())
                .containsExactly(
                        new VgpuFigures.Card("n", "n-0", 1000, 0, 0, 0),
                        new VgpuFigures.Card("n", "n-1", 2000, 2, 600, 20));
        assertThat(cluster.metrics().vgpus().pods())
                .containsExactly(
                        new VgpuFigures.PodOnCard("n", "n-1", "j-w-0", 300, 10),
                        new VgpuFigures.PodOnCard("n", "n-1", "j-w-1", 300, 10));
    }
}

package io.merapi.scheduler.vgpu;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static io.merapi.scheduler.fixture.Vgpus.CORES;
import static io.merapi.scheduler.fixture.Vgpus.LEDGER;
import static io.merapi.scheduler.fixture.Vgpus.vgpuNode;
import static io.merapi.scheduler.fixture.Vgpus.vgpuPods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.WireValues;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How vGPU pods are bound, so that each gets its own cards from a device plugin that must guess the pod. */
class VgpuBindingTest {
    private static final String PHASE = "volcano.sh/bind-phase";
    private static final String TO_ALLOCATE = "volcano.sh/devices-to-allocate";

    private final SchedulerFixture cluster = new SchedulerFixture();

    private static NodeWrapper slowNode(String name, int admissionSeconds) {
        NodeWrapper node = vgpuNode(name, 1000, 1000);
        node.admissionSeconds = admissionSeconds;
        return node;
    }

    private List<String> phases(String job) {
        return cluster.runningPods(job).stream().map(pod -> pod.phase).toList();
    }

    @Test
    void theBindingCarriesTheAnnotations() {
        cluster.add(slowNode("n", 1))
                .add(job("j", vgpuPods(1, 100).with(CORES, 5)))
                .runUntilIdle();

        String now = Long.toString(cluster.now().getEpochSecond());
        assertThat(cluster.pod("j-w-0").annotations)
                .containsAllEntriesOf(Map.of(
                        "volcano.sh/vgpu-node",
                        "n",
                        LEDGER,
                        "n-1,NVIDIA,100,5:",
                        TO_ALLOCATE,
                        "n-1,NVIDIA,100,5:",
                        "volcano.sh/vgpu-time",
                        now,
                        "volcano.sh/bind-time",
                        now,
                        PHASE,
                        "allocating"));
        assertThat(cluster.advanceSeconds(1).pod("j-w-0").annotations).containsEntry(PHASE, "success");
        cluster.assertSteadyState();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void eachPodOfABurstGetsItsOwnCards(int seed) {
        cluster.delayWatches(new Random(seed)).add(slowNode("m", 1), slowNode("n", 0));
        IntStream.range(0, 24).forEach(index -> cluster.add(job("j" + index, vgpuPods(1, 190 + index % 5))));
        cluster.advanceSeconds(15);

        assertThat(cluster.jobNames().stream().flatMap(job -> phases(job).stream()))
                .hasSize(20)
                .containsOnly("Running");
    }

    @Test
    void aGangIsBoundInTurnOnEachNodeAndKeepsItsCardsForAsLongAsThatTakes() {
        cluster.add(slowNode("m", 50), slowNode("n", 50))
                .add(job("gang", vgpuPods(40, 100)))
                .runUntilIdle();
        assertThat(cluster.nodesOf("gang")).containsExactlyInAnyOrder("m", "n");

        cluster.add(job("late", vgpuPods(1, 100)).priority("high")).advanceSeconds(5);
        assertThat(cluster.job("gang").reason()).isEqualTo("WaitingForDevicePlugin");
        cluster.advanceSeconds(1000);

        assertThat(phases("gang")).hasSize(40).containsOnly("Running");
        assertThat(cluster.job("gang").phase()).isEqualTo("Running");
        assertThat(cluster.nodesOf("late")).isEmpty();
        assertThat(cluster.evictions()).isEmpty();
    }

    @Test
    void aNewSchedulerWaitsForThePodThatTheOldOneBoundAndCompletesItsGangFirst() {
        cluster.add(slowNode("n", 5)).add(job("gang", vgpuPods(4, 500))).runUntilIdle();
        cluster.add(job("late", vgpuPods(1, 500)).priority("high"))
                .restartScheduler()
                .advanceSeconds(4);
        assertThat(cluster.nodesOf("gang")).hasSize(1);

        assertThat(cluster.advanceSeconds(20).nodesOf("late")).isEmpty();
        assertThat(phases("gang")).hasSize(4).containsOnly("Running");
    }

    @Test
    void aPodWithoutAVgpuDoesNotWaitForTheDevicePlugin() {
        cluster.add(slowNode("n", 30))
                .add(job("gpu", vgpuPods(2, 1)), job("cpu", pods(1)))
                .runUntilIdle();

        assertThat(cluster.nodesOf("cpu")).containsExactly("n");
    }

    @Test
    void aPodThatItsNodeDoesNotAdmitInAMinuteIsFailedForTheNext() {
        cluster.add(slowNode("n", 600))
                .add(job("stuck", vgpuPods(1, 100))
                        .owner(PodOwner.CREATES_NO_PODS)
                        .minResources(Map.of()));
        PodWrapper stuck = cluster.createPod(
                cluster.job("stuck"), cluster.job("stuck").tasks.getFirst(), 0);
        cluster.runUntilIdle().node("n").admissionSeconds = 0;
        cluster.add(job("next", vgpuPods(1, 200))).advanceSeconds(59);
        assertThat(cluster.pod("next-w-0").message())
                .isEqualTo(
                        "it has its cards, and is waiting for the vGPU device plugin of node \"n\", which serves one pod at a time");

        cluster.advanceSeconds(1);

        assertThat(stuck.phase).isEqualTo("Failed");
        assertThat(stuck.annotations).containsEntry(PHASE, "failed").containsEntry(TO_ALLOCATE, "");
        assertThat(phases("next")).containsExactly("Running");
    }

    @Test
    void aSlowPodIsLeftAloneWhileNoOtherWaits() {
        cluster.add(slowNode("n", 600)).add(job("slow", vgpuPods(1, 100))).advanceSeconds(600);

        assertThat(cluster.pod("slow-w-0").annotations).containsEntry(PHASE, "success");
        assertThat(cluster.pod("slow-w-0").uid).isEqualTo("uid-0");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theNextPodDoesNotGetTheCardsOfOneThatItsKubeletRejected(boolean restart) {
        cluster.add(slowNode("n", 0).rejecting("OutOfcpu"))
                .add(job("dead", vgpuPods(1, 100))
                        .owner(PodOwner.CREATES_NO_PODS)
                        .minResources(Map.of()));
        PodWrapper dead =
                cluster.createPod(cluster.job("dead"), cluster.job("dead").tasks.getFirst(), 0);
        cluster.advanceSeconds(1).node("n").rejects = _ -> null;
        if (restart) {
            cluster.restartScheduler();
        }
        cluster.add(job("next", vgpuPods(1, 200))).runUntilIdle();

        assertThat(dead.annotations).containsEntry(TO_ALLOCATE, "");
        assertThat(phases("next")).containsExactly("Running");
    }

    private static TaskWrapper forged(TaskWrapper task) {
        return task.annotated("volcano.sh/vgpu-node", "n")
                .annotated("volcano.sh/vgpu-time", "0")
                .annotated(TO_ALLOCATE, "n-0,NVIDIA,1,0:");
    }

    @Test
    void annotationsOnAPodThatIsNotOnTheNodeAreWithdrawnBeforeTheNextBind() {
        cluster.add(slowNode("n", 0))
                .addOtherSchedulersPod(null, forged(pods(1)))
                .add(job("copy", forged(vgpuPods(2, 300))), job("next", vgpuPods(1, 200)))
                .runUntilIdle();

        assertThat(phases("copy")).containsExactly("Running", "Running");
        assertThat(phases("next")).containsExactly("Running");
    }

    @Test
    void theNextPodIsBoundAtOnceIfABindFails() {
        cluster.add(slowNode("n", 0))
                .refuseBinds(pod -> pod.name.equals("a-w-1"))
                .add(job("a", vgpuPods(2, 1)), job("b", vgpuPods(1, 1)))
                .runUntilIdle();

        assertThat(phases("b")).containsExactly("Running");
    }

    private void lockNodes() {
        cluster.configure(SchedulerConfigs.withPlugin("deviceshare, arguments: {deviceshare.NodeLockEnable: true}"));
    }

    @Test
    void underTheNodeLockAGangStillPutsSeveralPodsOnANode() {
        lockNodes();
        cluster.add(slowNode("n", 1)).add(job("j", vgpuPods(3, 1))).runUntilIdle();
        assertThat(cluster.node("n").annotations).containsEntry("hamivgpu", WireValues.formatTime(cluster.now()));

        cluster.advanceSeconds(3);

        assertThat(phases("j")).containsExactly("Running", "Running", "Running");
        assertThat(cluster.node("n").annotations).doesNotContainKey("hamivgpu");
    }

    @Test
    void anotherSchedulersLockHoldsAPodUpUntilItLapses() {
        lockNodes();
        NodeWrapper node = slowNode("n", 0);
        node.annotations.put("hamivgpu", WireValues.formatTime(cluster.now()));
        cluster.add(node).add(job("j", vgpuPods(1, 1))).advanceSeconds(299);
        assertThat(cluster.pod("j-w-0").message()).contains("another scheduler has locked node n");

        cluster.advanceSeconds(70);

        assertThat(phases("j")).containsExactly("Running");
    }
}

package io.merapi.scheduler.gpu;

import static io.merapi.scheduler.gpu.AnyPodCluster.annotation;
import static io.merapi.scheduler.gpu.AnyPodCluster.describe;
import static io.merapi.scheduler.gpu.AnyPodCluster.json;
import static io.merapi.scheduler.gpu.AnyPodCluster.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import org.junit.jupiter.api.Test;

/** The PodGroups of operators that add up merapi.io/gpu and merapi.io/gpu-memory in minResources. */
class AnyPodMinResourcesTest {
    private static final String MEMBER = annotation(Keys.GROUP_NAME, "g");

    private final AnyPodCluster cluster = new AnyPodCluster();

    private void createGroup(int minMember, int gpus, String memory) {
        cluster.put(
                PodGroup.class,
                "g",
                "'spec': {'minMember': %d, 'minResources': {'merapi.io/gpu': '%d', 'merapi.io/gpu-memory': '%s'}}"
                        .formatted(minMember, gpus, memory));
        cluster.runFor(5);
    }

    @Test
    void aGangIsEnqueuedBeforeItsPodsExistAndItsRanksGetCardsOfOneVendor() {
        createGroup(2, 2, "16Gi");
        assertThat(cluster.group("g").phase()).isEqualTo("Inqueue");

        cluster.pods("rank", 2, pod("8Gi", MEMBER));

        assertThat(cluster.nodesOf("rank")).containsExactly("halo", "radeon");
        assertThat(cluster.group("g").phase()).isEqualTo("Running");
        cluster.assertQuiet();
    }

    @Test
    void sharedRequestsCountAsPartsOfACardAgainstTheNodesAndTheQueue() {
        cluster.put(Queue.class, "default", "'spec': {'weight': 1, 'capability': {'merapi.io/gpu': '1'}}");
        createGroup(4, 4, "64Gi");
        assertThat(cluster.group("g").phase()).isEqualTo("Inqueue");

        cluster.pods("worker", 4, pod("16Gi", MEMBER, annotation(Keys.SHARE_GPU_CARDS, "true")));

        assertThat(cluster.nodesOf("worker")).containsExactly("halo", "halo", "halo", "halo");
    }

    @Test
    void aGroupThatAsksForMoreGpusThanThereAreSaysSo() {
        createGroup(4, 4, "256Gi");

        assertThat(describe(cluster.group("g"))).startsWith("GangTooLarge: minResources asks for 4 merapi.io/gpu");
    }

    @Test
    void theGpusOfADriversExecutorsAreHeldUntilTheyComeAndTheHoldEnds() {
        cluster.occupy("rtx", "radeon");
        createGroup(1, 2, "64Gi");
        cluster.pods(
                "driver",
                1,
                json(
                        MEMBER
                                + ", 'spec': {'schedulerName': 'volcano', 'containers': [{'resources': {'requests': {'cpu': '1'}}}]}"));

        cluster.pods("rival", 1, pod("20Gi", "'spec': {'preemptionPolicy': 'Never'}"));
        assertThat(cluster.reasonOf("rival")).contains("waiting for free merapi.io/gpu that is not held");

        assertThat(cluster.pods("executor", 2, pod("32Gi", MEMBER)).nodesOf("executor"))
                .containsExactly("halo", "halo");
        assertThat(cluster.delete("executor").runFor(601).nodesOf("rival")).containsExactly("halo");
    }
}

package io.merapi.admission.core.gpupod;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.admission.core.gpupod.GpuPodIndex.GpuNode;
import io.merapi.admission.core.gpupod.GpuPodIndex.Pods;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A review of a large cluster is fast because the index sums pods up, and sums again only where they change. */
class GpuPodIndexTest {
    private final GpuPodIndex index = new GpuPodIndex(new GpuPodFixture().inventory());

    @Test
    void boundPodsThatDifferOnlyInGroupAndCpuAreCountedTogether() {
        for (int number = 0; number < 100; number++) {
            index.put("uid-" + number, pod("group-" + number, "halo", 0, 1 + number), false);
        }
        index.remove("uid-99");

        assertThat(index.podsBeside(pod("group-7", "", 0, 1)))
                .extracting(pods -> pods.count() + " " + pods.inGroup())
                .containsExactly("1 true", "98 false");
    }

    @Test
    void aNodesUsageIsKeptUntilOneOfItsPodsChanges() {
        GpuNode halo = index.nodesOf("halo").all().getFirst();
        index.put("low", pod("a", "halo", 0, 1), false);
        NodeUsage before = halo.now();
        assertThat(halo.afterEviction(5).freeUnits()).isEqualTo(8);

        index.put("high", pod("b", "", 9, 1), false);
        assertThat(halo.now()).isSameAs(before);

        index.put("high", pod("b", "halo", 9, 1), false);
        assertThat(halo.now().freeUnits()).isEqualTo(6);
        assertThat(halo.afterEviction(5).freeUnits()).isEqualTo(7);
        assertThat(halo.afterEviction(0).freeUnits()).isEqualTo(6);

        index.remove("high");
        assertThat(halo.now().freeUnits()).isEqualTo(7);
        assertThat(halo.afterEviction(5).freeUnits()).isEqualTo(8);
        assertThat(index.podsBeside(pod("b", "", 0, 1))).extracting(Pods::count).containsExactly(1);
    }

    private static GpuPodFacts pod(String group, String node, int priority, long cpu) {
        var demand = new GpuPodFacts.Demand(Map.of("cpu", cpu, "amd.com/gpu", 1L), 0);
        return new GpuPodFacts(group, "", "team", "halo", "amd", "", node, priority, demand, false, false);
    }
}

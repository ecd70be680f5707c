package io.merapi.api.vgpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The vGPU contract's formats, and the rules by which the simulated device plugin finds its pod. */
class VgpuFormatsTest {
    private static final List<VgpuCard> CARDS = VgpuNode.parse(
                    "GPU-a,10,24576,NVIDIA-NVIDIA A10,true,hami-core:GPU-b,4,16384,NVIDIA-Tesla T4,false,hami-core:")
            .cards();

    private static VgpuRequest request(int cards, long memory) {
        return new VgpuRequest(cards, memory, 0, 0, VgpuCardFilter.ANY);
    }

    @Test
    void aNodeRegistersItsCardsInOrderAndHasTheModeOfTheLast() {
        assertThat(CARDS)
                .containsExactly(
                        new VgpuCard("GPU-a", 10, 24576, "NVIDIA-NVIDIA A10", true),
                        new VgpuCard("GPU-b", 4, 16384, "NVIDIA-Tesla T4", false));
        assertThat(VgpuNode.parse("a,1,1,NVIDIA,true,:b,1,1,NVIDIA,true,mig:").mig())
                .isTrue();
        assertThat(VgpuNode.parse("a,1,1,NVIDIA,true,mig:b,1,1,NVIDIA,true,:").mig())
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a,10,1,NVIDIA,true:",
                "a,-1,1,NVIDIA,true,hami-core:",
                "a,1,99999999999,NVIDIA,true,hami-core:",
                "a;b,1,1,NVIDIA,true,hami-core:",
                "a,1,1,NVIDIA,true,hami-core:a,1,1,NVIDIA,true,hami-core:",
                "nonsense"
            })
    void oneMalformedRecordVoidsTheNode(String record) {
        assertThat(VgpuNode.parse("ok,1,1,NVIDIA,true,hami-core:" + record)
                        .unusableReason(Map.of(), VgpuResources.DEFAULT))
                .isEqualTo("have a malformed annotation volcano.sh/node-vgpu-register");
    }

    @Test
    void aLedgerHasAnEmptyPartForEachContainerThatAsksForNoCard() {
        var ledger = VgpuLedger.of(
                List.of(request(0, 0), request(2, 100), request(0, 0)),
                List.of(new VgpuLedger.Entry("GPU-a", 100, 30), new VgpuLedger.Entry("GPU-b", 100, 30)));

        assertThat(ledger.format()).isEqualTo(";GPU-a,NVIDIA,100,30:GPU-b,NVIDIA,100,30:;");
        assertThat(VgpuLedger.parse(ledger.format())).isEqualTo(ledger);
    }

    @Test
    void aLedgerCountsEveryContainerForAtLeastItsLimits() {
        assertThat(VgpuLedger.parse("GPU-a,NVIDIA,1,0:;GPU-a[group1-2],NVIDIA,99999,500:")
                        .verified(List.of(request(0, 0), request(1, 8000), request(1, 1)), CARDS))
                .containsExactly(new VgpuLedger.Entry("GPU-a", 8000, 0), new VgpuLedger.Entry("GPU-a", 24576, 100));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "GPU-a,NVIDIA,1,0:",
                "GPU-a,NVIDIA,1,0:GPU-a,NVIDIA,1,0:",
                "GPU-a,NVIDIA,1,0:GPU-x,NVIDIA,1,0:",
                "GPU-a,NVIDIA,1,0:GPU-b,NVIDIA,-1,0:",
                "GPU-a,NVIDIA,1,0:GPU-b:"
            })
    void aLedgerThatDoesNotMatchTheLimitsNamesNoCards(String ledger) {
        assertThat(VgpuLedger.parse(ledger).verified(List.of(request(2, 1)), CARDS))
                .isNull();
    }

    @Test
    void theDeviceConfigurationRenamesResourcesAndSetsTheUnitOfMemory() {
        var names = VgpuResources.parse(
                "nvidia:\n  resourceCountName: nvidia.com/vgpu\n  gpuMemoryFactor: 10\n  other: 1\n");

        assertThat(names.number()).isEqualTo("nvidia.com/vgpu");
        assertThat(names.memory()).isEqualTo("volcano.sh/vgpu-memory");
        assertThat(names.bytes(1024)).isEqualTo(10L << 30);
        assertThat(VgpuResources.parse(names.toYaml())).isEqualTo(names);
        assertThat(VgpuResources.parse("")).isEqualTo(VgpuResources.DEFAULT);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "nvidia: [",
                "nvidia: {resourceCountName: cpu}",
                "nvidia: {resourceCountName: volcano.sh/vgpu-cores}",
                "nvidia: {gpuMemoryFactor: -1}"
            })
    void anInvalidDeviceConfigurationIsRefused(String yaml) {
        assertThatIllegalArgumentException().isThrownBy(() -> VgpuResources.parse(yaml));
    }

    private static Map<String, String> allocating(String cards, long second) {
        return VgpuLedger.parse(cards).bindingAnnotations("n", Instant.ofEpochSecond(second));
    }

    private static String cardsGivenToA(Map<String, Map<String, String>> pods) {
        return SimulatedDevicePlugin.admit("n", "a", List.of(1), pods)
                .annotations()
                .get("a")
                .get(SimulatedDevicePlugin.ALLOCATED);
    }

    @Test
    void thePluginTakesTheEarliestPodWithAsManyCardsAndOfEqualsTheLast() {
        Map<String, String> own = allocating("own,NVIDIA,1,0:", 5);

        assertThat(cardsGivenToA(Map.of("a", own, "b", allocating("other,NVIDIA,1,0:", 6))))
                .startsWith("own");
        assertThat(cardsGivenToA(Map.of("a", own, "b", allocating("other,NVIDIA,1,0:", 5))))
                .startsWith("other");
        assertThat(cardsGivenToA(Map.of("a", own, "b", allocating("x,NVIDIA,1,0:y,NVIDIA,1,0:", 4))))
                .startsWith("own");
    }

    @Test
    void thePluginFindsNoPodWithTwoContainersThatAsk() {
        assertThat(SimulatedDevicePlugin.admit(
                                "n", "a", List.of(1, 1), Map.of("a", allocating("x,NVIDIA,1,0:;y,NVIDIA,1,0:", 1)))
                        .admitted())
                .isFalse();
    }
}

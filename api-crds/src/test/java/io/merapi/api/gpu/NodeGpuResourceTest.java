package io.merapi.api.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeGpuResourceTest {
    static GpuKindSpec kind(String resource, Map<String, String> selector, String memory, Integer sharedBy) {
        return new GpuKindSpec(
                resource,
                selector,
                memory == null ? null : new Quantity(memory),
                false,
                sharedBy,
                List.of(),
                null,
                null);
    }

    static Map<String, String> pairs(String text) {
        return WireValues.splitList(text, " ").stream()
                .map(pair -> pair.split("=", -1))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
     nvidia.com/gpu        | 1 | nvidia.com/gpu.memory=8192                              | 1 | 8
     nvidia.com/gpu        | 8 | nvidia.com/gpu.memory=8192 nvidia.com/gpu.replicas=4    | 4 | 8
     nvidia.com/gpu.shared | 2 | nvidia.com/gpu.replicas=2                               | 2 | 0
     nvidia.com/gpu        | 1 | nvidia.com/gpu.memory=-1 nvidia.com/gpu.replicas=many   | 1 | 0
     amd.com/gpu           | 1 | amd.com/gpu.vram=16G                                    | 1 | 16
     amd.com/gpu           | 1 | beta.amd.com/gpu.vram=64G                               | 1 | 64
     amd.com/gpu           | 1 | amd.com/gpu.vram=99999999999999999999G                  | 1 | 0
     amd.com/gpu           | 2 | amd.com/gpu.vram.16G=1 amd.com/gpu.vram.24G=1           | 1 | 16
            amd.com/gpu           | 8 | beta.amd.com/gpu.device-id.1586=1 amd.com/gpu.vram=64G  | 8 | 64
            amd.com/gpu           | 8 | beta.amd.com/gpu.device-id.74a1=1 beta.amd.com/gpu.vram.24G=8 | 1 | 0
            nvidia.com/gpu        | 4 | cloud.google.com/gke-max-shared-clients-per-gpu=4       | 4 | 0
            nvidia.com/gpu        | 1 | karpenter.k8s.aws/instance-gpu-memory=16384             | 1 | 16
            gpu.intel.com/xe      | 6 | gpu.intel.com/device-id.0300-a.count=1 gpu.intel.com/device-id.0380-b.count=1 | 3 | 0
     gpu.intel.com/i915    | 6 | gpu.intel.com/device-id.0300-a.present=true             | 1 | 0
     """)
    void theVendorsLabelsGiveSharingAndMemory(
            String resource, long units, String labels, int sharedBy, long memoryGib) {
        assertThat(NodeGpuResource.of(
                        pairs(labels),
                        Map.of(resource, units, "cpu", 4L),
                        Map.of("k", kind(resource, Map.of(), null, null))))
                .containsExactly(new NodeGpuResource(resource, "k", sharedBy, memoryGib << 30));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            nvidia.com/mig-1g.5gb        | nvidia.com/mig-1g.5gb.memory=4864 nvidia.com/gpu.memory=40960           | 1 | 7  | 1 | 4864
            nvidia.com/mig-3g.20gb       | nvidia.com/gpu.memory=40960 nvidia.com/gpu.replicas=4                   | 3 | 7  | 1 | 0
            nvidia.com/mig-1g.10gb.me    | nvidia.com/mig-1g.10gb.me.memory=9728                                   | 1 | 7  | 1 | 9728
            nvidia.com/mig-1c.3g.20gb    | nvidia.com/mig-1c.3g.20gb.memory=19968                                  | 1 | 7  | 1 | 6656
            nvidia.com/mig-2g.12gb       | a=b                                                                     | 1 | 2  | 1 | 0
            nvidia.com/mig-1g.24gb       | nvidia.com/gpu.product=NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition     | 1 | 4  | 1 | 0
            nvidia.com/mig-1g.5gb.shared | nvidia.com/mig-1g.5gb.memory=4864 nvidia.com/mig-1g.5gb.replicas=2      | 1 | 14 | 2 | 4864
            nvidia.com/gpu | nvidia.com/gpu.product=A100-SXM4-40GB-MIG-2g.10gb nvidia.com/gpu.memory=9984          | 2 | 7  | 1 | 9984
            nvidia.com/gpu | nvidia.com/gpu.product=A100-SXM4-40GB-MIG-1g.5gb-SHARED nvidia.com/gpu.replicas=3     | 1 | 21 | 3 | 0
            nvidia.com/gpu | nvidia.com/gpu.product=A100-SXM4-40GB-MIG-INVALID                                     | 1 | 1  | 1 | 0
            nvidia.com/gpu | nvidia.com/gpu.product=A100-MIG-99999999999g.5gb                                      | 1 | 1  | 1 | 0
            nvidia.com/gpu | cloud.google.com/gke-gpu-partition-size=1g.5gb                                        | 1 | 7  | 1 | 0
            amd.com/cpx_nps4 | amd.com/gpu.vram=24G                                                                | 1 | 8  | 1 | 24576
            amd.com/cpx_nps1 | amd.com/gpu.product-name=AMD_Instinct_MI300A                                        | 1 | 6  | 1 | 0
            amd.com/spx_nps1 | amd.com/gpu.vram.24G=8 amd.com/gpu.vram.192G=24                                     | 1 | 1  | 1 | 196608
            amd.com/gpu | amd.com/gpu.compute-memory-partition=dpx_nps2 beta.amd.com/gpu.device-id.74a1=12         | 1 | 2  | 1 | 0
            """)
    void aPartitionIsAFractionOfACardWithMemoryOfItsOwn(
            String resource, String labels, int numerator, int denominator, int sharedBy, long memoryMib) {
        NodeGpuResource gpu = NodeGpuResource.of(pairs(labels), Map.of(resource, 24L), Map.of())
                .getFirst();

        assertThat(gpu.fractionOf(840)).isEqualTo(840L * numerator / denominator);
        assertThat(gpu.sharedBy()).isEqualTo(sharedBy);
        assertThat(gpu.memory()).isEqualTo(memoryMib << 20);
    }

    @Test
    void aKindThatCountsPartitionsWithSharedByDoesNotMakeThemShared() {
        NodeGpuResource gpu = NodeGpuResource.of(
                        Map.of(),
                        Map.of("amd.com/cpx_nps4", 8L),
                        Map.of("k", kind("amd.com/cpx_nps4", Map.of(), "192Gi", 8)))
                .getFirst();

        assertThat(List.of(gpu.fractionOf(1000), (long) gpu.sharedBy(), gpu.memory() >> 30))
                .containsExactly(125L, 1L, 24L);
    }

    @Test
    void aNodeWithFewerUnitsThanItsKindStatesStillHasAWholeCard() {
        assertThat(NodeGpuResource.of(
                        Map.of(), Map.of("amd.com/gpu", 1L), Map.of("k", kind("amd.com/gpu", Map.of(), "64Gi", 8))))
                .containsExactly(new NodeGpuResource("amd.com/gpu", "k", 1, 64L << 30));
    }

    @Test
    void aKindsVendorSaysWhoseLabelsDescribeAGenericResource() {
        var generic = new GpuKindSpec("example.com/dri", Map.of(), null, false, null, List.of(), null, "amd");

        assertThat(NodeGpuResource.of(
                        pairs("amd.com/gpu.vram=64G beta.amd.com/gpu.device-id.1586=1"),
                        Map.of("example.com/dri", 8L),
                        Map.of("k", generic)))
                .containsExactly(new NodeGpuResource("example.com/dri", "k", 8, 64L << 30));
    }

    @Test
    void whatAKindStatesOutranksTheLabels() {
        assertThat(NodeGpuResource.of(
                        pairs("nvidia.com/gpu.memory=8192 nvidia.com/gpu.replicas=4"),
                        Map.of("nvidia.com/gpu", 4L),
                        Map.of("k", kind("nvidia.com/gpu", Map.of(), "6Gi", 2))))
                .containsExactly(new NodeGpuResource("nvidia.com/gpu", "k", 2, 6L << 30));
    }

    @Test
    void onlyGpusCountAndOnlyTheRenamedOnesAreShared() {
        assertThat(NodeGpuResource.of(
                        pairs("nvidia.com/gpu.replicas=4"),
                        Map.of(
                                "nvidia.com/gpu",
                                1L,
                                "nvidia.com/gpu.shared",
                                4L,
                                "gpu.intel.com/monitoring",
                                1L,
                                "amd.com/gpu",
                                0L,
                                "example.com/gpu",
                                8L),
                        Map.of()))
                .containsExactly(
                        new NodeGpuResource("example.com/gpu", "", 1, 0),
                        new NodeGpuResource("nvidia.com/gpu", "nvidia-gpu", 1, 0),
                        new NodeGpuResource("nvidia.com/gpu.shared", "nvidia-gpu-shared-4", 4, 0));
    }

    @Test
    void theMostSpecificKindHasTheNode() {
        var kinds = Map.of(
                "any",
                kind("amd.com/gpu", Map.of(), null, null),
                "special",
                kind("amd.com/gpu", Map.of("a", "b"), null, null));

        assertThat(NodeGpuResource.of(pairs("a=b"), Map.of("amd.com/gpu", 1L), kinds))
                .extracting(NodeGpuResource::kind)
                .containsExactly("special");
        assertThat(NodeGpuResource.of(pairs("a=c"), Map.of("amd.com/gpu", 1L), kinds))
                .extracting(NodeGpuResource::kind)
                .containsExactly("any");
    }
}

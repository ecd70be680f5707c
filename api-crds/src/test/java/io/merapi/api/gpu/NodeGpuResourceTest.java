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
    private static GpuKindSpec kind(String resource, Map<String, String> selector, String memory, Integer sharedBy) {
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

    private static Map<String, String> pairs(String text) {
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
                                "amd.com/cpx_nps4",
                                8L),
                        Map.of("partition", kind("amd.com/cpx_nps4", Map.of(), null, 8))))
                .containsExactly(
                        new NodeGpuResource("amd.com/cpx_nps4", "partition", 8, 0),
                        new NodeGpuResource("nvidia.com/gpu", "", 1, 0),
                        new NodeGpuResource("nvidia.com/gpu.shared", "", 4, 0));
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

package io.merapi.api.gpu;

import static io.merapi.api.gpu.NodeGpuResourceTest.kind;
import static io.merapi.api.gpu.NodeGpuResourceTest.pairs;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Toleration;
import io.merapi.api.Names;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuKindResolverTest {
    private static final String NVIDIA = "nvidia.com/gpu";
    private static final String T4 = "nvidia.com/gpu.product=Tesla-T4 nvidia.com/gpu.memory=15360";

    private final GpuKindResolver resolver = new GpuKindResolver();

    private void setNode(String name, String resource, long units, String labels) {
        resolver.setNode(name, pairs(labels), Map.of("cpu", 4_000L, resource, units));
    }

    private ResolvedGpuKind onlyKind() {
        assertThat(resolver.kinds()).hasSize(1);
        return resolver.kinds().firstEntry().getValue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            nvidia.com/gpu | a=b                                                                      | nvidia-gpu
            nvidia.com/gpu | nvidia.com/gpu.memory=8192                                               | nvidia-8gb
            nvidia.com/gpu | nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3 nvidia.com/gpu.memory=81559 | nvidia-h100-80gb-hbm3
            nvidia.com/gpu | nvidia.com/gpu.product=NVIDIA-GeForce-RTX-4090 nvidia.com/gpu.memory=24564 | nvidia-geforce-rtx-4090-24gb
            nvidia.com/gpu | nvidia.com/gpu.product=Tesla-T4-SHARED nvidia.com/gpu.replicas=4         | nvidia-tesla-t4-shared-4
            nvidia.com/gpu | nvidia.com/gpu.replicas=4 nvidia.com/gpu.sharing-strategy=mps            | nvidia-mps-4
            nvidia.com/gpu | nvidia.com/gpu.product=A100-SXM4-40GB-MIG-1g.5gb                         | nvidia-a100-sxm4-40gb-1g-5gb
            nvidia.com/mig-1g.5gb | nvidia.com/gpu.product=A100-SXM4-40GB                             | nvidia-a100-sxm4-40gb-mig-1g-5gb
            nvidia.com/gpu | cloud.google.com/gke-accelerator=nvidia-l4 nvidia.com/gpu.memory=23034   | nvidia-l4
            nvidia.com/gpu | karpenter.k8s.aws/instance-gpu-name=a100 karpenter.k8s.aws/instance-gpu-memory=81920 | nvidia-a100-80gb
            nvidia.com/gpu | karpenter.azure.com/sku-gpu-name=V100                                    | nvidia-v100
            nvidia.com/gpu | nvidia.com/gpu.product=_._                                               | nvidia-gpu
            amd.com/gpu | amd.com/gpu.product-name=AMD_Instinct_MI300X_OAM amd.com/gpu.vram=192G      | amd-instinct-mi300x-oam-192gb
            amd.com/gpu | amd.com/gpu.device-id=1586 amd.com/gpu.vram=61G                             | amd-1586-61gb
            amd.com/gpu | amd.com/gpu.compute-memory-partition=cpx_nps4                               | amd-cpx
            amd.com/cpx_nps4 | a=b                                                                    | amd-cpx-nps4
            gpu.intel.com/i915 | gpu.intel.com/product=Flex_170                                       | intel-flex-170-i915
            gpu.intel.com/xe | gpu.intel.com/device-id.0300-e20b.present=true                         | intel-e20b-xe
            """)
    void aDerivedKindIsNamedForItsModelMemoryPartitionAndSharing(String resource, String labels, String name) {
        setNode("n", resource, 4, labels);

        assertThat(onlyKind().name()).isEqualTo(name);
        assertThat(onlyKind().spec().resourceName()).isEqualTo(resource);
        assertThat(onlyKind().spec().tolerations())
                .extracting(Toleration::getKey)
                .contains(resource);
    }

    @Test
    void longNamesStayValidAndDistinct() {
        setNode("a", NVIDIA, 1, "nvidia.com/gpu.product=" + "x".repeat(62) + "1");
        setNode("b", NVIDIA, 1, "nvidia.com/gpu.product=" + "x".repeat(62) + "2");

        assertThat(resolver.kinds().keySet()).hasSize(2).allMatch(name -> Names.isLabel("image-" + name));
    }

    @Test
    void aDeclaredKindKeepsItsNodesAndItsName() {
        setNode("a", NVIDIA, 1, "rack=a");
        setNode("b", NVIDIA, 1, "rack=b");
        resolver.setDeclared(Map.of("nvidia-gpu", kind(NVIDIA, Map.of("rack", "a"), "8Gi", null)));
        assertThat(resolver.kinds()).containsOnlyKeys("nvidia-gpu", "nvidia-gpu-2");
        assertThat(resolver.kinds().get("nvidia-gpu-2").memory()).isZero();

        resolver.removeNode("b");
        assertThat(onlyKind().memory()).isEqualTo(8L << 30);
    }

    @Test
    void noKindIsDerivedForAnUnknownVendor() {
        setNode("n", "example.com/gpu", 100, "a=b");

        assertThat(resolver.kinds()).isEmpty();
    }

    @Test
    void aKindOutlastsARestartOfTheDevicePluginButNotAChangeOfItsResource() {
        setNode("n", NVIDIA, 1, T4);
        ResolvedGpuKind before = onlyKind();
        setNode("n", NVIDIA, 0, T4);
        assertThat(onlyKind()).isEqualTo(before);

        resolver.setNode("n", Map.of(), Map.of(NVIDIA, 0L, "nvidia.com/mig-1g.5gb", 7L));
        assertThat(onlyKind().name()).isEqualTo("nvidia-mig-1g-5gb");
    }

    @Test
    void theSpecSuitsTheClusterAndEveryNodeOfTheKind() {
        setNode("a", NVIDIA, 1, T4 + " node.kubernetes.io/instance-type=k3s");
        assertThat(onlyKind().spec().runtimeClassName()).isEqualTo("nvidia");
        assertThat(onlyKind().spec().nodeSelector()).isEqualTo(Map.of("nvidia.com/gpu.product", "Tesla-T4"));

        setNode("a", NVIDIA, 1, T4 + " kubernetes.azure.com/cluster=c");
        setNode("b", NVIDIA, 1, T4.replace("Tesla", "NVIDIA-Tesla"));
        assertThat(onlyKind().spec().runtimeClassName()).isNull();
        assertThat(onlyKind().spec().nodeSelector()).isEmpty();
        assertThat(onlyKind().spec().tolerations())
                .extracting(Toleration::getKey)
                .containsExactly(NVIDIA, "sku");
    }

    @Test
    void underMpsAPodGetsAnEqualPartAndCannotAskForMore() {
        setNode("n", NVIDIA, 3, T4 + " nvidia.com/gpu.replicas=3 nvidia.com/gpu.sharing-strategy=mps");
        var tooMuch = new GpuRequest(1, 6L << 30, List.of(), List.of());

        assertThat(new GpuRequest(1, 1L << 30, List.of(), List.of()).budgetOn(onlyKind()))
                .isEqualTo(5L << 30);
        assertThat(tooMuch.eligibleKinds(List.of(onlyKind()))).isEmpty();
        assertThat(tooMuch.explainNoEligibleKind(List.of(onlyKind())))
                .endsWith("with 15Gi, of which MPS gives each of 3 pods an equal part");
    }
}

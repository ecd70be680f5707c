package io.merapi.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.cli.doctor.InstallationChecks.Finding;
import io.merapi.cli.doctor.InstallationChecks.Health;
import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the doctor says of the GPUs of two equal nodes. */
class GpuOfferCheckTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
        labels: {}                                               | pods: 1                   | OK      | the nodes offer none
        labels: {}                                               | nvidia.com/gpu: 8         | OK      | 16 nvidia-gpu
        labels: {nvidia.com/gpu.product: Tesla-T4}               | nvidia.com/gpu: 0         | WARNING | have a GPU's labels, and offer no GPU: a and 1 more
        labels: {nvidia.com/gpu.replicas: '4'}                   | nvidia.com/gpu: 4         | WARNING | whose memory is not known
        annotations: {volcano.sh/node-vgpu-register: 'GPU-a,10'} | volcano.sh/vgpu-number: 1 | WARNING | have a malformed annotation
        labels: {}                                               | volcano.sh/vgpu-number: 1 | WARNING | register no vGPU cards
        """)
    void theGpusAreListedOrWhatIsWrongWithThemIsNamed(
            String metadata, String allocatable, Health health, String detail) {
        List<StoredObject> nodes = Stream.of("a", "b")
                .map(name ->
                        "{apiVersion: v1, kind: Node, metadata: {name: %s, %s}, status: {allocatable: {cpu: 4, %s}}}"
                                .formatted(name, metadata, allocatable))
                .map(yaml -> new StoredObject(
                        Node.class, ManifestReader.read("test", yaml).getFirst().json()))
                .toList();
        Finding finding = new GpuOfferCheck(
                        new ClusterSnapshot(Instant.EPOCH, ClusterSnapshot.SchedulerSettings.BUILT_IN, nodes))
                .check("GPUs");
        assertThat(finding.health()).isEqualTo(health);
        assertThat(finding.detail()).contains(detail);
        assertThat(finding.remedy().isEmpty()).isEqualTo(health == Health.OK);
    }
}

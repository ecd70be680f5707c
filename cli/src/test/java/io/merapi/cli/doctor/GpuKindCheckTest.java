package io.merapi.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.Json;
import io.merapi.api.gpu.GpuKind;
import io.merapi.cli.doctor.InstallationChecks.Finding;
import io.merapi.cli.doctor.InstallationChecks.Health;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.inmemory.store.StoredObject;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the doctor says of a kind for a Strix Halo, on machines that are set up in different ways. */
class GpuKindCheckTest {
    private static final String SHARED_AND_UNIFIED = "'sharedBy': 8, 'unifiedMemory': true";

    private static Finding check(String spec, String vram, String nodeMemory, int units) throws IOException {
        String node = """
                {'metadata': {'name': '%s', 'labels': {'amd.com/gpu.vram': '%s'}},
                 'status': {'allocatable': {'cpu': '32', 'memory': '%s', 'amd.com/gpu': '%d'}}}""";
        String kind = "{'metadata': {'name': 'strix'}, 'spec': {'resourceName': 'amd.com/gpu', " + spec + "}}";
        List<StoredObject> objects = List.of(
                new StoredObject(Node.class, parse(node.formatted("a", vram, nodeMemory, units))),
                new StoredObject(Node.class, parse(node.formatted("b", vram, nodeMemory, units))),
                new StoredObject(GpuKind.class, parse(kind)));
        var cluster = new ClusterSnapshot(Instant.EPOCH, ClusterSnapshot.SchedulerSettings.BUILT_IN, objects);
        return new GpuKindCheck(cluster, "crun"::equals).check("GPU kinds");
    }

    private static ObjectNode parse(String json) throws IOException {
        return (ObjectNode) Json.MAPPER.readTree(json.replace('\'', '"'));
    }

    @Test
    void aKindThatAgreesWithItsNodesIsHealthy() throws IOException {
        assertThat(List.of(
                        check(SHARED_AND_UNIFIED, "61G", "123Gi", 8),
                        check("'sharedBy': 8", "96G", "31Gi", 16),
                        check("'runtimeClassName': 'crun'", "64G", "62Gi", 1)))
                .extracting(Finding::health)
                .containsOnly(Health.OK);
    }

    @Test
    void aCarveOutThatIsDeclaredUnifiedIsNamedOnceForAllItsNodes() throws IOException {
        Finding finding = check(SHARED_AND_UNIFIED, "64G", "62Gi", 8);

        assertThat(finding.health()).isEqualTo(Health.WARNING);
        assertThat(finding.detail()).isEqualTo("strix has 64Gi of unified memory, but node a has only 62Gi in all");
        assertThat(finding.remedy()).contains("firmware carve-out, set unifiedMemory to false");
    }

    @Test
    void everyMismatchIsNamed() throws IOException {
        assertThat(check(SHARED_AND_UNIFIED + ", 'runtimeClassName': 'nvidia'", "61G", "123Gi", 1)
                        .detail())
                .contains(
                        "strix is shared by 8, but node a offers 1 amd.com/gpu",
                        "strix names the RuntimeClass \"nvidia\", which does not exist");
    }
}

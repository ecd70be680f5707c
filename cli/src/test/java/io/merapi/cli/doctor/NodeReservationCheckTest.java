package io.merapi.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.Json;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.cli.doctor.InstallationChecks.Finding;
import io.merapi.cli.doctor.InstallationChecks.Health;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.inmemory.store.StoredObject;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class NodeReservationCheckTest {
    private static Finding check(String rack, String fields) throws IOException {
        List<StoredObject> objects = List.of(
                new StoredObject(Node.class, parse("{'metadata': {'name': 'one', 'labels': {'rack': 'a'}}}")),
                new StoredObject(NodeReservation.class, parse("""
                        {'metadata': {'name': 'window'}, 'spec': {'nodeSelector': {'matchLabels': {'rack': '%s'}},
                          'start': '2030-01-01T00:00:00Z', %s}}""".formatted(rack, fields))));
        return NodeReservationCheck.check(
                "NodeReservations",
                new ClusterSnapshot(Instant.EPOCH, ClusterSnapshot.SchedulerSettings.BUILT_IN, objects));
    }

    private static ObjectNode parse(String json) throws IOException {
        return (ObjectNode) Json.MAPPER.readTree(json.replace('\'', '"'));
    }

    @Test
    void aSoundOneIsHealthy() throws IOException {
        assertThat(check("a", "'duration': '1h'").health()).isEqualTo(Health.OK);
    }

    @Test
    void everyProblemIsNamed() throws IOException {
        Finding finding = check("b", "'duration': '1h', 'queues': ['absent']");

        assertThat(finding.health()).isEqualTo(Health.WARNING);
        assertThat(finding.detail())
                .isEqualTo("window: queue \"absent\" does not exist; window: its nodeSelector matches no node");
        assertThat(check("a", "'duration': 'long'").detail()).startsWith("window: it has no effect: spec.duration");
    }
}

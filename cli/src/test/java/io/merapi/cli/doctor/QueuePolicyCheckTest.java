package io.merapi.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.doctor.InstallationChecks.Finding;
import io.merapi.cli.doctor.InstallationChecks.Health;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.inmemory.store.StoredObject;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class QueuePolicyCheckTest {
    private static final String GUARANTEE = "'guarantee': {'resource': {'cpu': '4'}}";
    private static final String SELECTOR = "'namespaceSelector': {'matchLabels': {'team': 'a'}}";

    private final List<StoredObject> objects = new ArrayList<>();

    private void add(Class<? extends HasMetadata> kind, String name, String spec) throws IOException {
        String json = "{'metadata': {'name': '%s'}, 'spec': {%s}}".formatted(name, spec);
        objects.add(new StoredObject(kind, (ObjectNode) Json.MAPPER.readTree(json.replace('\'', '"'))));
    }

    private Finding check() {
        var cluster = new ClusterSnapshot(Instant.EPOCH, ClusterSnapshot.SchedulerSettings.BUILT_IN, objects);
        return new QueuePolicyCheck(cluster).check("queue policies");
    }

    @Test
    void aGuaranteeIsNamedUntilAPolicyOnItsPathSelectsNamespaces() throws IOException {
        add(Queue.class, "org", "");
        add(Queue.class, "team", "'parent': 'org', " + GUARANTEE);
        add(Queue.class, "open", "");
        assertThat(check().health()).isEqualTo(Health.WARNING);
        assertThat(check().detail())
                .isEqualTo("queue team has a guarantee and no QueuePolicy, so any namespace can use it");

        add(QueuePolicy.class, "team", "'runTime': {'max': '1h'}");
        assertThat(check().detail()).contains("team has a guarantee and no namespaceSelector");

        add(QueuePolicy.class, "root", "'namespaceSelector': {}");
        assertThat(check().detail()).contains("team has a guarantee and an empty namespaceSelector");

        add(QueuePolicy.class, "org", SELECTOR);
        assertThat(check().health()).isEqualTo(Health.OK);
    }

    @Test
    void aParentsGuaranteeIsSafeOnceEachOfItsLeavesIs() throws IOException {
        add(Queue.class, "org", GUARANTEE);
        add(Queue.class, "team", "'parent': 'org'");
        assertThat(check().detail()).startsWith("queue org has a guarantee");

        add(QueuePolicy.class, "team", SELECTOR);
        assertThat(check().health()).isEqualTo(Health.OK);
    }

    @Test
    void aPolicyWithoutAQueueIsAWarningAndAMalformedOneAFailure() throws IOException {
        add(Queue.class, "vision", "");
        add(QueuePolicy.class, "vison", SELECTOR);
        assertThat(check().detail()).isEqualTo("QueuePolicy \"vison\" has no queue; did you mean \"vision\"?");

        add(QueuePolicy.class, "vision", "'runTime': {'max': '3d'}");
        assertThat(check().health()).isEqualTo(Health.FAILED);
    }
}

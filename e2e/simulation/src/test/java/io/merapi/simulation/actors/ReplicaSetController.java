package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import java.time.Duration;

/**
 * Acts as a ReplicaSet of one pod, which gets an automatic PodGroup, until a pod succeeds. It creates a replacement
 * under a new name as soon as the old pod is terminating.
 */
final class ReplicaSetController {
    private static final Duration RETRY = Duration.ofSeconds(20);

    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final String name;
    private final String uid;
    private final ObjectNode template;
    private int pods;

    ReplicaSetController(SimulatedCluster cluster, String name, ObjectNode template) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.name = name;
        this.uid = "11111111-0000-0000-0000-%012d".formatted(Integer.toUnsignedLong(name.hashCode()));
        this.template = ManifestFactory.ownedBy(template, "Server", uid);
    }

    void start(String queue) {
        template.withObject("/metadata/annotations").put("scheduling.volcano.sh/queue-name", queue);
        store.observe(change -> {
            ObjectView pod = change.object();
            if (pod.name().equals(name + "-" + pods)
                    && (change.deleted() || pod.isTerminating() || pod.phase().equals("Failed"))) {
                pods++;
                cluster.clock().after(cluster.random().millis(10, 1500), this::create);
                cluster.later(Duration.ofSeconds(5), pod, old -> store.delete(Author.USER, old));
            }
        });
        create();
    }

    private void create() {
        if (!cluster.createPod(ManifestFactory.podOf(template, name + "-" + pods))) {
            cluster.clock().after(RETRY, this::create);
        }
    }
}

package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;

/**
 * Keeps one pod in an automatic group, until one succeeds. As a Deployment does, it makes a replacement under a new name as soon as
 * the old pod is being deleted.
 */
final class ReplicaSetController {
    private static final Duration RETRY = Duration.ofSeconds(20);

    private final SimulatedCluster cluster;
    private final RecordedObjects recordedObjects;
    private final String name;
    private final String uid;
    private final ObjectNode template;
    private int pods;

    ReplicaSetController(SimulatedCluster cluster, String name, ObjectNode template) {
        this.cluster = cluster;
        this.recordedObjects = cluster.store();
        this.name = name;
        this.uid = "11111111-0000-0000-0000-%012d".formatted(Integer.toUnsignedLong(name.hashCode()));
        this.template = ManifestFactory.ownedBy(template, "Server", uid);
    }

    void start(String queue) {
        template.withObject("/metadata/annotations").put("scheduling.volcano.sh/queue-name", queue);
        recordedObjects.observe(objectChange -> {
            ObjectView pod = objectChange.object();
            if (pod.name.equals(name + "-" + pods)
                    && (objectChange.gone() || pod.terminating() || pod.phase().equals("Failed"))) {
                pods++;
                cluster.clock().after(cluster.random().millis(10, 1500), this::create);
                cluster.later(Duration.ofSeconds(5), pod, old -> recordedObjects.delete(Actor.USER, old));
            }
        });
        create();
    }

    private void create() {
        if (!cluster.server()
                .createPod(Actor.USER, ManifestFactory.podOf(template, name + "-" + pods))
                .ok()) {
            cluster.clock().after(RETRY, this::create);
        }
    }
}

package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.merapi.api.Keys;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import java.time.Duration;

/**
 * Acts as a ReplicaSet, whose pods get an automatic PodGroup. It creates a replacement under a new name as soon as a
 * pod is terminating, and keeps each replica up until one of its pods succeeds.
 */
final class ReplicaSetController {
    private static final Duration RETRY = Duration.ofSeconds(20);

    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final String name;
    private final ObjectNode template;

    ReplicaSetController(SimulatedCluster cluster, String name, ObjectNode template, String queue) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.name = name;
        this.template = template;
        template.withObject("/metadata/annotations").put(Keys.QUEUE_CHOICE, queue);
    }

    /** Runs one pod, whose owner is of a kind that the services do not know. */
    void startAsCustomResource() {
        String uid = "11111111-0000-0000-0000-%012d".formatted(Integer.toUnsignedLong(name.hashCode()));
        ManifestFactory.ownedBy(template, "Server", uid);
        new Replica(name).start();
    }

    /** Runs the pods under a real ReplicaSet, which lets the scheduler replace those that wait for another GPU. */
    void startAsReplicaSet(int replicas) {
        ObjectNode manifest = ManifestFactory.named(name);
        // Some name their queue on the ReplicaSet itself, and not on its pods.
        if (replicas == 2) {
            manifest.withObject("/metadata/annotations")
                    .set(
                            Keys.QUEUE_CHOICE,
                            template.withObject("/metadata/annotations").remove(Keys.QUEUE_CHOICE));
        }
        manifest.putObject("spec").put("replicas", replicas).set("template", template.deepCopy());
        ObjectView owner = store.create(Author.USER, ReplicaSet.class, manifest);
        ManifestFactory.ownedBy(template, "ReplicaSet", owner.uid())
                .withObject("/metadata/ownerReferences/0")
                .put("apiVersion", "apps/v1")
                .put("name", name);
        for (int replica = 0; replica < replicas; replica++) {
            new Replica(name + "-" + replica).start();
        }
    }

    /** One pod and its replacements. */
    private final class Replica {
        private final String prefix;
        private int pods;

        Replica(String prefix) {
            this.prefix = prefix;
        }

        void start() {
            store.observe(change -> {
                ObjectView pod = change.object();
                if (pod.name().equals(prefix + "-" + pods)
                        && (change.deleted()
                                || pod.isTerminating()
                                || pod.phase().equals("Failed"))) {
                    pods++;
                    cluster.clock().after(cluster.random().millis(10, 1500), this::create);
                    cluster.later(Duration.ofSeconds(5), pod, old -> store.delete(Author.USER, old));
                }
            });
            create();
        }

        private void create() {
            if (!cluster.createPod(ManifestFactory.podOf(template, prefix + "-" + pods))) {
                cluster.clock().after(RETRY, this::create);
            }
        }
    }
}

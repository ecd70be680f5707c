package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;

/**
 * Keeps one pod in an automatic group, until one succeeds. As a Deployment does, it makes a replacement under a new name as soon as
 * the old pod is being deleted.
 */
final class ReplicaSet {
    private static final Duration RETRY = Duration.ofSeconds(20);

    private final World world;
    private final Store store;
    private final String name;
    private final String uid;
    private final ObjectNode template;
    private int pods;

    ReplicaSet(World world, String name, ObjectNode template) {
        this.world = world;
        this.store = world.store();
        this.name = name;
        this.uid = "11111111-0000-0000-0000-%012d".formatted(Integer.toUnsignedLong(name.hashCode()));
        this.template = Manifests.ownedBy(template, "Server", uid);
    }

    void start(String queue) {
        template.withObject("/metadata/annotations").put("scheduling.volcano.sh/queue-name", queue);
        store.observe(event -> {
            Stored pod = event.object();
            if (pod.name.equals(name + "-" + pods)
                    && (event.gone() || pod.terminating() || pod.phase().equals("Failed"))) {
                pods++;
                world.time().after(world.dice().millis(10, 1500), this::create);
                world.later(Duration.ofSeconds(5), pod, old -> store.delete(Actor.USER, old));
            }
        });
        create();
    }

    private void create() {
        if (!world.server()
                .createPod(Actor.USER, Manifests.podOf(template, name + "-" + pods))
                .ok()) {
            world.time().after(RETRY, this::create);
        }
    }
}

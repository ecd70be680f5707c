package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import java.time.Duration;

/**
 * An operator such as Kubeflow's or Spark's. It keeps a PodGroup, makes the minimum of pods once that is admitted and the others once
 * the first runs, and replaces those that do not succeed.
 */
final class Framework {
    /** On the group: for how many pods its minResources are. */
    static final String PROMISED = "example.org/promised-pods";

    private static final Duration RETRY = Duration.ofSeconds(20);

    private final World world;
    private final Store store;
    private final String name;
    private final ObjectNode template;
    private final int minimum;
    private final int size;
    private final int promised;
    private String queue;
    private boolean due;

    /** Its minResources are for {@code promised} pods, which may be more than it ever makes. */
    Framework(World world, String name, ObjectNode template, int minimum, int size, int promised) {
        this.world = world;
        this.store = world.store();
        this.name = name;
        this.template = Manifests.ownedBy(template, "Training", name);
        this.minimum = minimum;
        this.size = size;
        this.promised = promised;
        template.withObject("/metadata/annotations").put(Keys.GROUP_NAME, name);
    }

    void start(String queue) {
        this.queue = queue;
        reconcile();
        store.observe(event -> {
            if (event.object().name.equals(name) || event.object().owner().equals(name)) {
                reconcileAfter(world.dice().millis(10, 1500));
            }
        });
    }

    private void reconcileAfter(Duration delay) {
        if (!due) {
            due = true;
            world.time().after(delay, () -> {
                due = false;
                reconcile();
            });
        }
    }

    private void reconcile() {
        Stored group = store.find(PodGroup.class, name).orElseGet(this::createGroup);
        if (group.minMember() != minimum) {
            store.patch(Actor.USER, group, "{'spec': {'minMember': %d}}".formatted(minimum));
        }
        if (!group.admitted()) {
            return;
        }
        boolean running = store.find(Pod.class, name + "-0")
                .filter(first -> first.phase().equals("Running"))
                .isPresent();
        for (int index = 0; index < size; index++) {
            Stored known = store.find(Pod.class, name + "-" + index).orElse(null);
            if (known != null && known.phase().equals("Failed") && !known.terminating()) {
                store.delete(Actor.USER, known);
            } else if (known == null && (running || index < minimum)) {
                create(name + "-" + index);
            }
        }
    }

    private void create(String pod) {
        if (!world.server()
                .createPod(Actor.USER, Manifests.podOf(template, pod))
                .ok()) {
            reconcileAfter(RETRY);
        }
    }

    private Stored createGroup() {
        ObjectNode group = Manifests.named(name);
        group.withObject("/metadata/annotations").put(PROMISED, Integer.toString(promised));
        group.putObject("spec")
                .put("minMember", minimum)
                .put("queue", queue)
                .set("minResources", Room.requestOf(template).times(promised).quantities());
        return store.create(Actor.USER, PodGroup.class, group);
    }
}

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
final class PodGroupOperator {
    /** On the group: for how many pods its minResources are. */
    static final String MIN_RESOURCES_PODS = "example.org/promised-pods";

    private static final Duration RETRY = Duration.ofSeconds(20);

    private final SimulatedCluster cluster;
    private final RecordedObjects recordedObjects;
    private final String name;
    private final ObjectNode template;
    private final int minimum;
    private final int size;
    private final int minResourcesPods;
    private String queue;
    private boolean reconcileScheduled;

    /** Its minResources are for {@code minResourcesPods} pods, which may be more than it ever makes. */
    PodGroupOperator(
            SimulatedCluster cluster, String name, ObjectNode template, int minimum, int size, int minResourcesPods) {
        this.cluster = cluster;
        this.recordedObjects = cluster.store();
        this.name = name;
        this.template = ManifestFactory.ownedBy(template, "Training", name);
        this.minimum = minimum;
        this.size = size;
        this.minResourcesPods = minResourcesPods;
        template.withObject("/metadata/annotations").put(Keys.GROUP_NAME, name);
    }

    void start(String queue) {
        this.queue = queue;
        reconcile();
        recordedObjects.observe(objectChange -> {
            if (objectChange.object().name.equals(name)
                    || objectChange.object().owner().equals(name)) {
                reconcileAfter(cluster.random().millis(10, 1500));
            }
        });
    }

    private void reconcileAfter(Duration delay) {
        if (!reconcileScheduled) {
            reconcileScheduled = true;
            cluster.clock().after(delay, () -> {
                reconcileScheduled = false;
                reconcile();
            });
        }
    }

    private void reconcile() {
        ObjectView group = recordedObjects.find(PodGroup.class, name).orElseGet(this::createGroup);
        if (group.minMember() != minimum) {
            recordedObjects.patch(Actor.USER, group, "{'spec': {'minMember': %d}}".formatted(minimum));
        }
        if (!group.enqueued()) {
            return;
        }
        boolean running = recordedObjects
                .find(Pod.class, name + "-0")
                .filter(first -> first.phase().equals("Running"))
                .isPresent();
        for (int index = 0; index < size; index++) {
            ObjectView known =
                    recordedObjects.find(Pod.class, name + "-" + index).orElse(null);
            if (known != null && known.phase().equals("Failed") && !known.terminating()) {
                recordedObjects.delete(Actor.USER, known);
            } else if (known == null && (running || index < minimum)) {
                create(name + "-" + index);
            }
        }
    }

    private void create(String pod) {
        if (!cluster.server()
                .createPod(Actor.USER, ManifestFactory.podOf(template, pod))
                .ok()) {
            reconcileAfter(RETRY);
        }
    }

    private ObjectView createGroup() {
        ObjectNode group = ManifestFactory.named(name);
        group.withObject("/metadata/annotations").put(MIN_RESOURCES_PODS, Integer.toString(minResourcesPods));
        group.putObject("spec")
                .put("minMember", minimum)
                .put("queue", queue)
                .set(
                        "minResources",
                        CpusAndGpus.requestOf(template).times(minResourcesPods).quantities());
        return recordedObjects.create(Actor.USER, PodGroup.class, group);
    }
}

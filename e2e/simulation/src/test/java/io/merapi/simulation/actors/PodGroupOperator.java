package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.AnyGpuRequest;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import java.time.Duration;

/**
 * Acts as an operator that brings its own PodGroup, such as Kubeflow's or Spark's. It creates the minimum of pods once
 * the group is enqueued, creates the others once the first pod runs, and replaces those that fail.
 */
final class PodGroupOperator {
    private static final Duration RETRY = Duration.ofSeconds(20);

    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final String name;
    private final ObjectNode template;
    private final int minimum;
    private final int size;
    private final int minResourcesPods;
    private String queue;
    private boolean reconcileScheduled;

    /**
     * The group's minResources are for {@code minResourcesPods} pods, which may be more than the operator ever creates.
     */
    PodGroupOperator(
            SimulatedCluster cluster, String name, ObjectNode template, int minimum, int size, int minResourcesPods) {
        this.cluster = cluster;
        this.store = cluster.store();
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
        store.observe(change -> {
            if (change.object().name().equals(name)
                    || change.object().ownerUid().equals(name)) {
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
        ObjectView group = store.find(PodGroup.class, name).orElseGet(this::createGroup);
        if (group.minMember() != minimum) {
            store.patch(Author.USER, group, "{'spec': {'minMember': %d}}".formatted(minimum));
        }
        if (!group.isEnqueued()) {
            return;
        }
        boolean running = store.find(Pod.class, name + "-0")
                .filter(first -> first.phase().equals("Running"))
                .isPresent();
        for (int index = 0; index < size; index++) {
            ObjectView known = store.find(Pod.class, name + "-" + index).orElse(null);
            if (known != null && known.phase().equals("Failed") && !known.isTerminating()) {
                store.delete(Author.USER, known);
            } else if (known == null && (running || index < minimum)) {
                create(name + "-" + index);
            }
        }
    }

    private void create(String pod) {
        if (!cluster.createPod(ManifestFactory.podOf(template, pod))) {
            reconcileAfter(RETRY);
        }
    }

    private ObjectView createGroup() {
        ObjectNode group = ManifestFactory.named(name);
        group.withObject("/metadata/annotations")
                .put(ManifestFactory.MIN_RESOURCES_PODS, Integer.toString(minResourcesPods));
        group.putObject("spec")
                .put("minMember", minimum)
                .put("queue", queue)
                .set(
                        "minResources",
                        CpusAndGpus.requestOf(template).times(minResourcesPods).quantities());
        AnyGpuRequest.copyToGroup(template, minResourcesPods, group);
        return store.create(Author.USER, PodGroup.class, group);
    }
}

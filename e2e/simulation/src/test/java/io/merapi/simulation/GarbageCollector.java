package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/** Deletes what has lost its owner, the pods that have lost their node, and those that terminate on a node that is out of service. */
final class GarbageCollector {

    private final World world;
    private final Store store;
    private final Set<String> gone = new HashSet<>();

    GarbageCollector(World world) {
        this.world = world;
        this.store = world.store();
        store.observe(this::hear);
    }

    private void hear(Store.Event event) {
        Stored object = event.object();
        if (!event.gone()) {
            (object.kind == Node.class ? store.pods() : Stream.of(object)).forEach(this::inspect);
        } else {
            gone.add(object.uid);
            store.everything().forEach(this::inspect);
        }
    }

    private void inspect(Stored object) {
        if (gone.contains(object.owner())) {
            world.later(world.dice().millis(10, 3000), object, orphan -> store.delete(Actor.COLLECTOR, orphan));
        } else if (isAdrift(object)) {
            world.later(world.dice().seconds(1, 40), object, this::collect);
        }
    }

    private boolean isAdrift(Stored pod) {
        return pod.kind == Pod.class
                && !pod.node().isEmpty()
                && store.find(Node.class, pod.node())
                        .map(node -> pod.terminating()
                                && node.spec()
                                        .path("taints")
                                        .findValuesAsText("key")
                                        .contains(Machines.OUT_OF_SERVICE))
                        .orElse(true);
    }

    private void collect(Stored pod) {
        if (isAdrift(pod)) {
            store.remove(
                    Actor.COLLECTOR,
                    pod.finished()
                            ? pod
                            : store.patch(
                                    Actor.COLLECTOR,
                                    pod,
                                    "{'status': {'phase': 'Failed', 'conditions': [{'type': 'DisruptionTarget', 'status': 'True', 'reason': 'DeletionByPodGC'}]}}"));
        }
    }
}

package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/** Deletes what has lost its owner, the pods that have lost their node, and those that terminate on a node that is out of service. */
final class GarbageCollector {

    private final SimulatedCluster cluster;
    private final RecordedObjects recordedObjects;
    private final Set<String> gone = new HashSet<>();

    GarbageCollector(SimulatedCluster cluster) {
        this.cluster = cluster;
        this.recordedObjects = cluster.store();
        recordedObjects.observe(this::hear);
    }

    private void hear(RecordedObjects.ObjectChange objectChange) {
        ObjectView object = objectChange.object();
        if (!objectChange.gone()) {
            (object.kind == Node.class ? recordedObjects.pods() : Stream.of(object)).forEach(this::inspect);
        } else {
            gone.add(object.uid);
            recordedObjects.everything().forEach(this::inspect);
        }
    }

    private void inspect(ObjectView object) {
        if (gone.contains(object.owner())) {
            cluster.later(
                    cluster.random().millis(10, 3000),
                    object,
                    orphan -> recordedObjects.delete(Actor.COLLECTOR, orphan));
        } else if (isAdrift(object)) {
            cluster.later(cluster.random().seconds(1, 40), object, this::collect);
        }
    }

    private boolean isAdrift(ObjectView pod) {
        return pod.kind == Pod.class
                && !pod.node().isEmpty()
                && recordedObjects
                        .find(Node.class, pod.node())
                        .map(node -> pod.terminating()
                                && node.spec()
                                        .path("taints")
                                        .findValuesAsText("key")
                                        .contains(NodeOperator.OUT_OF_SERVICE))
                        .orElse(true);
    }

    private void collect(ObjectView pod) {
        if (isAdrift(pod)) {
            recordedObjects.remove(
                    Actor.COLLECTOR,
                    pod.finished()
                            ? pod
                            : recordedObjects.patch(
                                    Actor.COLLECTOR,
                                    pod,
                                    "{'status': {'phase': 'Failed', 'conditions': [{'type': 'DisruptionTarget', 'status': 'True', 'reason': 'DeletionByPodGC'}]}}"));
        }
    }
}

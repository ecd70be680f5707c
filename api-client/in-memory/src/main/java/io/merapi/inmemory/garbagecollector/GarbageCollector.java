package io.merapi.inmemory.garbagecollector;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.clock.VirtualClock;
import io.merapi.inmemory.faults.FaultHooks;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoreEvent;
import io.merapi.inmemory.store.StoredObject;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Does the work of Kubernetes' garbage collector and of its pod garbage collector. It deletes objects whose owner was
 * deleted, pods whose node is gone, and terminating pods on a node that is out of service. An owner that it never saw
 * is taken to exist.
 */
public final class GarbageCollector {
    public static final String OUT_OF_SERVICE_TAINT = "node.kubernetes.io/out-of-service";

    private final ObjectStore store;
    private final VirtualClock clock;
    private final FaultHooks faultHooks;
    private final Set<String> deletedUids = new HashSet<>();

    public GarbageCollector(ObjectStore store, VirtualClock clock, FaultHooks faultHooks) {
        this.store = store;
        this.clock = clock;
        this.faultHooks = faultHooks;
    }

    public void start() {
        store.observe(event -> {
            if (event.deleted()) {
                deletedUids.add(event.object().uid());
            }
            affectedBy(event).forEach(this::inspect);
        });
    }

    private List<StoredObject> affectedBy(StoreEvent event) {
        StoredObject object = event.object();
        boolean isNode = object.kind() == Node.class;
        if (!isNode && !event.deleted()) {
            return List.of(object);
        }
        if (faultHooks.resyncsGarbageCollector()) {
            return event.deleted() ? store.everything() : store.all(Pod.class);
        }
        if (!isNode) {
            return store.ownedBy(object.uid());
        }
        return event.deleted() || isOutOfService(object)
                ? store.stream(Pod.class)
                        .filter(pod -> pod.nodeName().equals(object.name()))
                        .toList()
                : List.of();
    }

    private void inspect(StoredObject object) {
        String owner = object.ownerUid();
        if (!owner.isEmpty() && deletedUids.contains(owner)) {
            later(TaskKind.ORPHAN_COLLECTION, object, orphan -> store.delete(Author.COLLECTOR, orphan));
        } else if (hasNoKubelet(object)) {
            later(TaskKind.POD_COLLECTION, object, this::collectPod);
        }
    }

    private void later(TaskKind taskKind, StoredObject object, Consumer<StoredObject> action) {
        clock.after(
                taskKind, faultHooks.delay(taskKind), () -> store.latest(object).ifPresent(action));
    }

    private boolean hasNoKubelet(StoredObject object) {
        return object.kind() == Pod.class
                && !object.nodeName().isEmpty()
                && store.find(Node.class, object.nodeName())
                        .map(node -> object.isTerminating() && isOutOfService(node))
                        .orElse(true);
    }

    private static boolean isOutOfService(StoredObject node) {
        return node.spec().path("taints").findValuesAsText("key").contains(OUT_OF_SERVICE_TAINT);
    }

    private void collectPod(StoredObject pod) {
        if (!hasNoKubelet(pod)) {
            return;
        }
        if (!pod.isFinished()) {
            ObjectNode patch = Json.object();
            patch.putObject("status")
                    .put("phase", "Failed")
                    .putArray("conditions")
                    .addObject()
                    .put("type", "DisruptionTarget")
                    .put("status", "True")
                    .put("reason", "DeletionByPodGC");
            store.patch(Author.COLLECTOR, pod, patch);
        }
        store.remove(Author.COLLECTOR, pod);
    }
}

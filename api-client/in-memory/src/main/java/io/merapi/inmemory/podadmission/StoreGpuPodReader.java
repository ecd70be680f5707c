package io.merapi.inmemory.podadmission;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.admission.core.gpupod.GpuPodCache;
import io.merapi.admission.core.gpupod.GpuPodReader;
import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.queue.QueueValidationFacts;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.api.nodereservation.ParsedNodeReservation;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.Queue;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoreEvent;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives {@link GpuPodWebhook} the objects of the store, as a single replica of admission with no lag would see them. */
public final class StoreGpuPodReader implements GpuPodReader {
    private final ObjectStore store;
    private final InstantSource clock;
    private @Nullable NodeInventory inventory;
    private @Nullable GpuPodCache pods;

    StoreGpuPodReader(ObjectStore store, InstantSource clock) {
        this.store = store;
        this.clock = clock;
        store.observe(this::observe);
    }

    private void observe(StoreEvent event) {
        StoredObject object = event.object();
        if (object.kind() == Node.class || object.kind() == GpuKind.class) {
            inventory = null;
        } else if (object.kind() == Pod.class && pods != null) {
            if (event.deleted()) {
                pods.remove(object.uid());
            } else {
                object.decode(PartialPod.class).ifPresent(pods::update);
            }
        }
    }

    @Override
    public Instant now() {
        return clock.instant();
    }

    @Override
    public NodeInventory inventory() {
        if (inventory == null) {
            inventory = inventoryOf(store);
        }
        return inventory;
    }

    public static NodeInventory inventoryOf(ObjectStore store) {
        return new NodeInventory(
                all(store, Node.class).map(NodeCapacityFacts::of).toList(),
                all(store, GpuKind.class)
                        .collect(Collectors.toMap(kind -> kind.getMetadata().getName(), GpuKind::getSpec)));
    }

    private static <T extends HasMetadata> Stream<T> all(ObjectStore store, Class<T> kind) {
        return store.stream(kind).flatMap(object -> object.as(kind).stream());
    }

    @Override
    public NodeInventory freshInventory() {
        return inventory();
    }

    @Override
    public QueueSnapshot queues() {
        return queuesOf(store);
    }

    public static QueueSnapshot queuesOf(ObjectStore store) {
        return new QueueSnapshot(
                store.stream(Queue.class)
                        .map(queue ->
                                queue.derived(QueueValidationFacts.class, each -> QueueValidationFacts.of(each.json())))
                        .toList(),
                all(store, QueuePolicy.class).map(PolicyRules::of).toList());
    }

    @Override
    public List<NodeReservationTerms> nodeReservations() {
        return all(store, NodeReservation.class)
                .flatMap(reservation ->
                        Stream.ofNullable(ParsedNodeReservation.of(reservation).terms()))
                .toList();
    }

    @Override
    public Optional<String> defaultQueueOf(String namespace) {
        return store.find(Namespace.class, namespace)
                .map(found -> found.annotation(Keys.QUEUE_CHOICE))
                .filter(queue -> !queue.isEmpty());
    }

    @Override
    public Optional<JsonNode> get(Class<? extends HasMetadata> kind, String namespace, String name) {
        return store.find(kind, StoredObject.key(namespace, name)).map(StoredObject::json);
    }

    @Override
    public List<JsonNode> resourceQuotas(String namespace) {
        return store.stream(ResourceQuota.class)
                .filter(quota -> quota.namespace().equals(namespace))
                .<JsonNode>map(StoredObject::json)
                .toList();
    }

    @Override
    public GpuPodCache pods() {
        if (pods == null) {
            pods = new GpuPodCache(_ -> true);
            store.stream(Pod.class)
                    .flatMap(pod -> pod.decode(PartialPod.class).stream())
                    .forEach(pods::update);
        }
        return pods;
    }

    /** Each pod is stored before the next is reviewed, so no two choices are simultaneous. */
    @Override
    public String agreeOnVendor(String group, String proposal) {
        return proposal;
    }
}

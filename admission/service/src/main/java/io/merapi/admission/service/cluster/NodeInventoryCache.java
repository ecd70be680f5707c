package io.merapi.admission.service.cluster;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.api.nodereservation.ParsedNodeReservation;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Watches the nodes, GpuKinds and NodeReservations. Before a request is denied, the GpuKinds are listed again, in case the watch is
 * behind.
 */
@Singleton
public final class NodeInventoryCache {
    private final UncachedLookups lookups;
    private final Map<String, NodeCapacityFacts> nodeFactsByName = new HashMap<>();
    private final Map<String, GpuKindSpec> kinds = new HashMap<>();
    private final Map<String, NodeReservationTerms> reservations = new ConcurrentHashMap<>();
    private final List<Watch<?>> watches;
    private @Nullable NodeInventory inventory;

    NodeInventoryCache(ApiServerClient server, UncachedLookups lookups) {
        this.lookups = lookups;
        this.watches = List.of(
                Watch.start(server, Node.class, listenerFor(nodeFactsByName, NodeCapacityFacts::of)),
                Watch.start(server, WatchSpec.optional(GpuKind.class, listenerFor(kinds, GpuKind::getSpec))),
                Watch.start(
                        server,
                        WatchSpec.optional(
                                NodeReservation.class,
                                WatchListener.of(this::reservationChanged, ref -> reservations.remove(ref.name())))));
    }

    private void reservationChanged(NodeReservation reservation) {
        reservations.compute(
                reservation.getMetadata().getName(),
                (_, _) -> ParsedNodeReservation.of(reservation).terms());
    }

    /** The valid ones. */
    List<NodeReservationTerms> reservations() {
        return List.copyOf(reservations.values());
    }

    public boolean synced() {
        return watches.stream().allMatch(Watch::synced);
    }

    ValidationResult validate(Function<NodeInventory, ValidationResult> rules, ReviewDeadline deadline) {
        ValidationResult fromCache = rules.apply(inventory());
        return fromCache.allowed() ? fromCache : fresh(deadline).map(rules).orElse(fromCache);
    }

    /** With the GpuKinds listed again. Empty if that fails. */
    Optional<NodeInventory> fresh(ReviewDeadline deadline) {
        return lookups.gpuKinds(deadline).map(this::inventoryWith);
    }

    /** Whether the node offers any extended resource, which may be a GPU. */
    synchronized boolean offersDevices(String name) {
        NodeCapacityFacts node = nodeFactsByName.get(name);
        return node != null && node.allocatable().keySet().stream().anyMatch(resource -> resource.contains("/"));
    }

    synchronized NodeInventory inventory() {
        if (inventory == null) {
            inventory = new NodeInventory(nodeFactsByName.values(), kinds);
        }
        return inventory;
    }

    private synchronized NodeInventory inventoryWith(Map<String, GpuKindSpec> live) {
        return live.equals(kinds) ? inventory() : new NodeInventory(nodeFactsByName.values(), live);
    }

    /** Most watch events change only a status and not the facts, so the inventory is kept. */
    private synchronized <F> void update(Map<String, F> known, String name, @Nullable F facts) {
        if (!Objects.equals(facts, facts == null ? known.remove(name) : known.put(name, facts))) {
            inventory = null;
        }
    }

    private <T extends HasMetadata, F> WatchListener<T> listenerFor(Map<String, F> known, Function<T, F> facts) {
        return new WatchListener<>() {
            @Override
            public void changed(T object) {
                update(known, object.getMetadata().getName(), facts.apply(object));
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable T last) {
                update(known, ref.name(), null);
            }
        };
    }

    @PreDestroy
    void close() {
        watches.forEach(Watch::close);
    }
}

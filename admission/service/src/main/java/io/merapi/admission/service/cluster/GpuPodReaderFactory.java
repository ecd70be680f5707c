package io.merapi.admission.service.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.admission.core.gpupod.GpuPodCache;
import io.merapi.admission.core.gpupod.GpuPodReader;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.api.nodereservation.NodeReservationTerms;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Creates the {@link GpuPodReader} for each review, backed by the caches and the API server. */
@Singleton
final class GpuPodReaderFactory {
    private final NodeInventoryCache nodes;
    private final QueueSnapshotCache queues;
    private final NamespaceCache namespaces;
    private final UncachedLookups lookups;
    private final GpuPodWatch pods;
    private final VendorLease vendors;

    GpuPodReaderFactory(
            NodeInventoryCache nodes,
            QueueSnapshotCache queues,
            NamespaceCache namespaces,
            UncachedLookups lookups,
            GpuPodWatch pods,
            VendorLease vendors) {
        this.nodes = nodes;
        this.queues = queues;
        this.namespaces = namespaces;
        this.lookups = lookups;
        this.pods = pods;
        this.vendors = vendors;
    }

    GpuPodReader create(ReviewDeadline deadline) {
        return new GpuPodReader() {
            @Override
            public Instant now() {
                return Instant.now();
            }

            @Override
            public NodeInventory inventory() {
                return nodes.inventory();
            }

            @Override
            public NodeInventory freshInventory() {
                return nodes.fresh(deadline).orElseGet(nodes::inventory);
            }

            @Override
            public QueueSnapshot queues() {
                return queues.cached();
            }

            @Override
            public List<NodeReservationTerms> nodeReservations() {
                return nodes.reservations();
            }

            @Override
            public Optional<String> defaultQueueOf(String namespace) {
                return namespaces.queueOf(namespace, deadline);
            }

            @Override
            public Optional<JsonNode> get(Class<? extends HasMetadata> kind, String namespace, String name) {
                return lookups.get(kind, namespace, name, deadline);
            }

            @Override
            public List<JsonNode> resourceQuotas(String namespace) {
                return lookups.resourceQuotas(namespace, deadline);
            }

            @Override
            public GpuPodCache pods() {
                return pods.pods(deadline);
            }

            @Override
            public String agreeOnVendor(String group, String proposal) {
                return vendors.agree(group, proposal, deadline);
            }
        };
    }
}

package io.merapi.admission.core.gpupod;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.api.nodereservation.NodeReservationTerms;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** What {@link GpuPodDefaults} can read during one review. A read that fails returns nothing, and never throws. */
public interface GpuPodReader {
    Instant now();

    /** The watched nodes and GpuKinds. */
    NodeInventory inventory();

    /** The same with freshly listed GpuKinds, in case the watch is behind. */
    NodeInventory freshInventory();

    QueueSnapshot queues();

    /** The valid NodeReservations, also those that have ended. */
    List<NodeReservationTerms> nodeReservations();

    Optional<String> defaultQueueOf(String namespace);

    Optional<JsonNode> get(Class<? extends HasMetadata> kind, String namespace, String name);

    List<JsonNode> resourceQuotas(String namespace);

    /** The pods that use or wait for GPU nodes. They are watched only from the first call on. */
    GpuPodCache pods();

    /**
     * Agrees with the other replicas of admission on the vendor of a group whose pods no watch has shown yet. Returns
     * the vendor that was proposed first, or this proposal if that cannot be found out.
     */
    String agreeOnVendor(String group, String proposal);
}

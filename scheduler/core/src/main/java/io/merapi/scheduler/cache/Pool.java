package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.api.placement.Architectures;
import io.merapi.api.placement.NodeTaint;
import io.merapi.scheduler.cards.CardFilter;
import io.merapi.scheduler.cards.NodeCards;
import io.merapi.scheduler.cards.VgpuLayout;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.prebind.dra.DeviceOffer;
import io.merapi.scheduler.resources.GpuAccountingRates;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedCollection;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Function;

/**
 * A node pool: nodes of one node group and architecture, with the same GPUs, taints and NodeReservations. The same
 * workloads can use all of them, so fair shares are worked out for each pool.
 */
public final class Pool {

    public record Key(
            String nodeGroup,
            String architecture,
            List<String> taints,
            boolean inService,
            List<NodeGpuResource> gpus,
            VgpuLayout vgpu,
            DeviceOffer.Layout devices,
            List<String> nodeReservations) {
        static Key of(
                NodeFacts node,
                DeviceOffer devices,
                Map<String, GpuKindSpec> kinds,
                VgpuResolver vgpus,
                List<NodeReservationTerms> reservations) {
            return new Key(
                    node.labels().getOrDefault(Keys.NODE_GROUP, ""),
                    node.labels().getOrDefault(Architectures.LABEL, ""),
                    node.taints().stream()
                            .filter(NodeTaint::isHard)
                            .map(NodeTaint::key)
                            .toList(),
                    node.taints().stream().noneMatch(NodeTaint::meansOutOfService),
                    NodeGpuResource.of(node.labels(), node.allocatable(), kinds),
                    vgpus.layoutOf(node),
                    devices.layout(),
                    reservations.stream()
                            .filter(reservation -> reservation.selects(node.labels()))
                            .map(NodeReservationTerms::name)
                            .toList());
        }

        /** The key that its nodes would have if there were only these NodeReservations. */
        public Key withOnly(Set<String> reservations) {
            return new Key(
                    nodeGroup,
                    architecture,
                    taints,
                    inService,
                    gpus,
                    vgpu,
                    devices,
                    nodeReservations.stream().filter(reservations::contains).toList());
        }
    }

    private record BucketKey(NodeClass nodeClass, ResourceVector used, NodeCards cards) {}

    final Key key;
    private final NodeCards cards;
    private final Map<NodeTraits, NodeClass> classes = new LinkedHashMap<>();
    private final SequencedMap<BucketKey, NodeBucket> buckets = new LinkedHashMap<>();
    private long lastSerial;
    private ResourceVector allocatable = ResourceVector.NONE;
    private ResourceVector shareable = ResourceVector.NONE;
    private ResourceVector free = ResourceVector.NONE;

    Pool(Key key, ResourceIndex resources) {
        this.key = key;
        this.cards = NodeCards.empty(resources, key.gpus(), key.vgpu());
    }

    public Key key() {
        return key;
    }

    public String architecture() {
        return key.architecture();
    }

    public List<NodeGpuResource> gpus() {
        return key.gpus();
    }

    public GpuAccountingRates rates() {
        return cards.rates();
    }

    /** The shared cards of each of its nodes, with nothing booked. */
    public NodeCards cards() {
        return cards;
    }

    /** The least that such a pod is charged here, with its derived resources. */
    public ResourceVector leastCharge(Shape pod) {
        return charge(pod, ResourceVector::min);
    }

    /** The most that such a pod is charged here. It differs from the least only if a node's cards differ in size. */
    public ResourceVector mostCharge(Shape pod) {
        return charge(pod, ResourceVector::max);
    }

    private ResourceVector charge(Shape pod, BinaryOperator<ResourceVector> choice) {
        return cards.serve(pod.request())
                ? cards.options(pod.request(), pod.cards(), CardFilter.ANY).stream()
                        .map(booking -> cards.charge(pod.request(), booking))
                        .reduce(choice)
                        .orElseGet(() -> rates().withDerived(pod.request()))
                : rates().withDerived(pod.request());
    }

    /** Empty for nodes outside any group. */
    public String nodeGroup() {
        return key.nodeGroup();
    }

    /** The names of the NodeReservations that select its nodes and have not ended. */
    public List<String> nodeReservations() {
        return key.nodeReservations();
    }

    /** Whether its nodes are ready and not cordoned. */
    public boolean inService() {
        return key.inService();
    }

    public boolean isTainted() {
        return !key.taints().isEmpty();
    }

    public ResourceVector allocatable() {
        return allocatable;
    }

    /** What the queues can divide: allocatable, less the requests of pods that are in no queue. */
    public ResourceVector shareable() {
        return shareable;
    }

    public ResourceVector free() {
        return free;
    }

    public Collection<NodeClass> classes() {
        return classes.values();
    }

    /** Oldest first. */
    public SequencedCollection<NodeBucket> buckets() {
        return buckets.sequencedValues();
    }

    public static ResourceVector sum(Collection<Pool> pools, Function<Pool, ResourceVector> amounts) {
        ResourceVector sum = ResourceVector.NONE;
        for (Pool pool : pools) {
            sum = sum.plus(amounts.apply(pool));
        }
        return sum;
    }

    void add(NodeInfo node, NodeTraits traits) {
        NodeClass nodeClass = classes.computeIfAbsent(traits, _ -> new NodeClass(this, traits));
        nodeClass.size++;
        allocatable = allocatable.plus(traits.allocatable());
        shareable = shareable.plus(traits.allocatable().excessOver(node.usedOutsideQueues));
        addToBucket(node, nodeClass);
    }

    void remove(NodeInfo node) {
        NodeClass nodeClass = removeFromBucket(node);
        shareable = shareable.minus(nodeClass.traits().allocatable().excessOver(node.usedOutsideQueues));
        allocatable = allocatable.minus(nodeClass.traits().allocatable());
        if (--nodeClass.size == 0) {
            classes.remove(nodeClass.traits());
        }
    }

    /** Moves the node to the bucket for its new usage. */
    void reindex(NodeInfo node, ResourceVector unqueuedBefore) {
        NodeClass nodeClass = removeFromBucket(node);
        if (!unqueuedBefore.equals(node.usedOutsideQueues)) {
            ResourceVector size = nodeClass.traits().allocatable();
            shareable = shareable.minus(size.excessOver(unqueuedBefore)).plus(size.excessOver(node.usedOutsideQueues));
        }
        addToBucket(node, nodeClass);
    }

    private void addToBucket(NodeInfo node, NodeClass nodeClass) {
        NodeBucket bucket = buckets.computeIfAbsent(
                new BucketKey(nodeClass, node.used, node.cards),
                _ -> new NodeBucket(nodeClass, node.used, node.cards, ++lastSerial));
        bucket.nodes.add(node);
        node.bucket = bucket;
        free = free.plus(bucket.free());
    }

    private NodeClass removeFromBucket(NodeInfo node) {
        NodeBucket bucket = requireNonNull(node.bucket);
        bucket.nodes.remove(node);
        node.bucket = null;
        free = free.minus(bucket.free());
        if (bucket.nodes.isEmpty()) {
            buckets.remove(new BucketKey(
                    bucket.nodeClass(), bucket.used(), bucket.capacity().cards()));
        }
        return bucket.nodeClass();
    }
}

package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.scheduler.cards.NodeCards;
import io.merapi.scheduler.cards.VgpuLayout;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.prebind.dra.DeviceOffer;
import io.merapi.scheduler.resources.GpuAccountingRates;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The nodes, indexed by {@link Pool}, then {@link NodeClass}, then {@link NodeBucket}. */
public final class NodeCache {
    private static final int MAX_REFERENCED_LABELS = 20_000;

    private final ResourceIndex resources;
    private final Map<String, NodeInfo> byName = new LinkedHashMap<>();
    private final Map<Pool.Key, Pool> pools = new TreeMap<>(Comparator.comparing(Pool.Key::toString));
    private final NodeImageIndex nodeImageIndex = new NodeImageIndex();
    private final NodeCards noCards;
    private Map<String, GpuKindSpec> gpuKinds = Map.of();
    private List<NodeReservationTerms> nodeReservations = List.of();
    private VgpuResolver vgpus = VgpuResolver.DEFAULT;
    private ReferencedLabels referencedLabels = new ReferencedLabels();
    private ResourceVector allocatable = ResourceVector.NONE;
    private int offeringGpusTwice;
    private final ClusterEventCounters events;

    NodeCache(ResourceIndex resources, ClusterEventCounters events) {
        this.events = events;
        this.resources = resources;
        this.noCards = NodeCards.empty(resources, List.of(), VgpuLayout.NONE);
    }

    public Collection<Pool> pools() {
        return pools.values();
    }

    /** The sum over the nodes that are ready and not cordoned. */
    public ResourceVector allocatable() {
        return allocatable;
    }

    /** Rises whenever a node is added, deleted or changed. */
    public long version() {
        return events.count(ClusterEvent.NODE_CHANGED);
    }

    /** The nodes that are known to exist. */
    public Stream<NodeInfo> all() {
        return byName.values().stream().filter(node -> node.facts != null);
    }

    public Optional<NodeInfo> find(String name) {
        return Optional.ofNullable(byName.get(name)).filter(node -> node.facts != null);
    }

    public int count() {
        return byName.size();
    }

    public NodeImageIndex images() {
        return nodeImageIndex;
    }

    /**
     * Adds to the requests the derived resources, such as GPUs of a kind, that they would count for at least in any of
     * these pools.
     */
    public ResourceVector leastCharge(Collection<Pool> where, ResourceVector resourceVector) {
        return resources.hasGpus(resourceVector)
                ? GpuAccountingRates.minimum(resources, where.stream().map(Pool::rates))
                        .withDerived(resourceVector)
                : resourceVector;
    }

    /** The least that such a pod would be charged in any of these pools, with its derived resources. */
    public ResourceVector leastCharge(Collection<Pool> where, Shape pod) {
        return resources.hasGpus(pod.request())
                        && where.stream().anyMatch(pool -> pool.cards().serve(pod.request()))
                ? where.stream()
                        .map(pool -> pool.leastCharge(pod))
                        .reduce(ResourceVector::min)
                        .orElseThrow()
                : leastCharge(where, pod.request());
    }

    /** Whether some node would give such a pod a part of a shared card. */
    public boolean hasSharedCardsFor(Shape pod) {
        for (Pool pool : pools.values()) {
            if (pool.cards().serve(pod.request())) {
                return true;
            }
        }
        return false;
    }

    /** Splits the node classes by the labels that these constraints ask about. */
    public void splitClassesFor(NodeConstraints nodeConstraints) {
        nodeConstraints
                .requirements()
                .map(referencedLabels::add)
                .filter(Objects::nonNull)
                .forEach(this::reclassify);
    }

    /**
     * Merges the node classes again once pods have referred to over 20,000 labels. If it returns true, {@link
     * #splitClassesFor} must be called again for all constraints in use.
     */
    public boolean mergeClassesIfTooMany() {
        if (referencedLabels.size() <= MAX_REFERENCED_LABELS) {
            return false;
        }
        referencedLabels = new ReferencedLabels();
        reclassify(_ -> true);
        return true;
    }

    private void reclassify(Predicate<Map<String, String>> affected) {
        for (NodeInfo node : byName.values()) {
            NodeClass nodeClass = node.nodeClass();
            if (nodeClass != null && node.facts != null && affected.test(node.facts.labels())) {
                Map<String, String> labels = referencedLabels.filter(node.facts.labels());
                if (!labels.equals(nodeClass.traits().labels())) {
                    nodeClass.pool().remove(node);
                    nodeClass
                            .pool()
                            .add(
                                    node,
                                    new NodeTraits(
                                            labels,
                                            node.facts.taints(),
                                            nodeClass.traits().allocatable()));
                }
            }
        }
    }

    /**
     * Sets a node's facts, or with null removes it. If anything changed, returns the gangs that hold capacity there.
     */
    List<Gang> update(String name, @Nullable NodeFacts seen) {
        NodeInfo node = getOrCreate(name);
        nodeImageIndex.update(node, seen == null ? Map.of() : seen.images());
        NodeFacts facts = seen == null ? null : seen.withoutImages();
        if (Objects.equals(facts, node.facts)) {
            forgetIfUnused(node);
            return List.of();
        }
        return setFacts(node, facts);
    }

    /** Returns the gangs that hold capacity on the nodes whose GPUs are of another kind now. */
    List<Gang> setGpuKinds(Map<String, GpuKindSpec> kinds) {
        gpuKinds = kinds;
        resources.retainGpus(
                kinds.values().stream().map(GpuKindSpec::resourceName).collect(Collectors.toSet()));
        return moveToOtherPools();
    }

    /** Like {@link #setGpuKinds}, for the NodeReservations that have not ended. */
    List<Gang> setNodeReservations(List<NodeReservationTerms> reservations) {
        nodeReservations = reservations;
        return moveToOtherPools();
    }

    private Pool.Key poolKeyOf(NodeInfo node) {
        return Pool.Key.of(node.facts(), node.devices, gpuKinds, vgpus, nodeReservations);
    }

    private List<Gang> moveToOtherPools() {
        events.record(ClusterEvent.NODE_CHANGED);
        return all().filter(node -> !poolKeyOf(node).equals(requireNonNull(node.pool()).key)).toList().stream()
                .flatMap(node -> setFacts(node, node.facts()).stream())
                .toList();
    }

    /** Like {@link #setGpuKinds}, for other vGPU settings. */
    List<Gang> setVgpus(VgpuResolver next) {
        vgpus = next;
        resources.setVgpuNames(next.names());
        return setGpuKinds(gpuKinds);
    }

    /** Like {@link #update}, for the node's DRA devices. */
    List<Gang> setDevices(NodeInfo node, DeviceOffer devices) {
        if (devices.equals(node.devices)) {
            return List.of();
        }
        node.devices = devices;
        return setFacts(node, node.facts());
    }

    /** See {@link NodeInfo#offersGpusTwice}. */
    public boolean anyOffersGpusTwice() {
        return offeringGpusTwice > 0;
    }

    private List<Gang> setFacts(NodeInfo node, @Nullable NodeFacts facts) {
        events.record(ClusterEvent.NODE_CHANGED);
        node.assignments.forEach(assignment -> AssignmentLedger.charge(assignment, -1));
        NodeClass before = node.nodeClass();
        if (before != null) {
            before.pool().remove(node);
            count(before.pool(), before.traits(), -1);
            if (before.pool().classes().isEmpty()) {
                pools.remove(before.pool().key);
            }
        }
        node.facts = facts;
        offeringGpusTwice -= node.offersGpusTwice ? 1 : 0;
        node.offersGpusTwice = false;
        if (facts != null) {
            Pool pool = pools.computeIfAbsent(poolKeyOf(node), key -> new Pool(key, resources));
            node.cards = pool.cards();
            ResourceVector ofPlugins = node.cards.withDerived(resources.toVector(facts.allocatable()));
            long twice = DeviceSupply.gpusOfferedTwice(node.devices, ofPlugins, pool, resources, gpuKinds);
            node.offersGpusTwice = twice > 0;
            offeringGpusTwice += twice > 0 ? 1 : 0;
            var traits = new NodeTraits(
                    referencedLabels.filter(facts.labels()),
                    facts.taints(),
                    ofPlugins.plus(node.devices.amounts()).plus(ResourceIndex.gpus(node.devices.gpus() - twice)));
            pool.add(node, traits);
            count(pool, traits, 1);
        }
        node.assignments.forEach(assignment -> {
            assignment.updateRequest();
            AssignmentLedger.charge(assignment, 1);
        });
        forgetIfUnused(node);
        return NodeHolders.of(node, assignment -> assignment.state != Assignment.State.BOUND);
    }

    private void count(Pool pool, NodeTraits traits, int sign) {
        if (pool.inService()) {
            allocatable = allocatable.plus(traits.allocatable(), sign);
        }
    }

    NodeInfo getOrCreate(String name) {
        return byName.computeIfAbsent(name, _ -> new NodeInfo(name, noCards));
    }

    void forgetIfUnused(NodeInfo node) {
        if (node.facts == null && node.assignments.isEmpty()) {
            byName.remove(node.name());
        }
    }
}

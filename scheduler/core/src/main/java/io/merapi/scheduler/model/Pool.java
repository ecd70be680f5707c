package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.GpuOffer;
import io.merapi.api.placement.Architectures;
import io.merapi.api.placement.NodeTaint;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.GpuRates;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedCollection;
import java.util.SequencedMap;
import java.util.function.Function;

/** Nodes that much the same work can reach: of one node group and architecture, with the same GPUs, behind the same taints. Shares are by pool. */
public final class Pool {

    public record Key(
            String nodeGroup, String architecture, List<String> taints, boolean inService, List<GpuOffer> gpus) {
        static Key of(NodeFacts node, Map<String, GpuKindSpec> kinds) {
            return new Key(
                    node.labels().getOrDefault(Keys.NODE_GROUP, ""),
                    node.labels().getOrDefault(Architectures.LABEL, ""),
                    node.taints().stream()
                            .filter(NodeTaint::isHard)
                            .map(NodeTaint::key)
                            .toList(),
                    node.taints().stream().noneMatch(NodeTaint::meansOutOfService),
                    GpuOffer.of(node.labels(), node.allocatable(), kinds));
        }
    }

    private record Occupancy(NodeClass nodeClass, Amounts used) {}

    final Key key;
    private final GpuRates rates;
    private final Map<NodeTraits, NodeClass> classes = new LinkedHashMap<>();
    private final SequencedMap<Occupancy, Cohort> cohorts = new LinkedHashMap<>();
    private long lastSerial;
    private Amounts allocatable = Amounts.NONE;
    private Amounts room = Amounts.NONE;
    private Amounts free = Amounts.NONE;

    Pool(Key key, ResourceIndex resources) {
        this.key = key;
        this.rates = new GpuRates(resources, key.gpus());
    }

    public Key key() {
        return key;
    }

    public String architecture() {
        return key.architecture();
    }

    public List<GpuOffer> gpus() {
        return key.gpus();
    }

    public GpuRates rates() {
        return rates;
    }

    /** Empty for nodes outside any group. */
    public String nodeGroup() {
        return key.nodeGroup();
    }

    /** Whether its nodes are ready and not cordoned. */
    public boolean inService() {
        return key.inService();
    }

    public boolean isTainted() {
        return !key.taints().isEmpty();
    }

    public Amounts allocatable() {
        return allocatable;
    }

    /** What the queues can divide: allocatable, less the pods that are in no queue. */
    public Amounts room() {
        return room;
    }

    public Amounts free() {
        return free;
    }

    public Collection<NodeClass> classes() {
        return classes.values();
    }

    /** Oldest first. */
    public SequencedCollection<Cohort> cohorts() {
        return cohorts.sequencedValues();
    }

    public static Amounts sum(Collection<Pool> pools, Function<Pool, Amounts> amounts) {
        Amounts sum = Amounts.NONE;
        for (Pool pool : pools) {
            sum = sum.plus(amounts.apply(pool));
        }
        return sum;
    }

    void add(NodeState node, NodeTraits traits) {
        NodeClass nodeClass = classes.computeIfAbsent(traits, _ -> new NodeClass(this, traits));
        nodeClass.size++;
        allocatable = allocatable.plus(traits.allocatable());
        room = room.plus(traits.allocatable().beyond(node.unqueued));
        join(node, nodeClass);
    }

    void remove(NodeState node) {
        NodeClass nodeClass = leave(node);
        room = room.minus(nodeClass.traits().allocatable().beyond(node.unqueued));
        allocatable = allocatable.minus(nodeClass.traits().allocatable());
        if (--nodeClass.size == 0) {
            classes.remove(nodeClass.traits());
        }
    }

    /** Follows a change of the node's use. */
    void reindex(NodeState node, Amounts unqueuedBefore) {
        NodeClass nodeClass = leave(node);
        if (!unqueuedBefore.equals(node.unqueued)) {
            Amounts size = nodeClass.traits().allocatable();
            room = room.minus(size.beyond(unqueuedBefore)).plus(size.beyond(node.unqueued));
        }
        join(node, nodeClass);
    }

    private void join(NodeState node, NodeClass nodeClass) {
        Cohort cohort = cohorts.computeIfAbsent(
                new Occupancy(nodeClass, node.used), _ -> new Cohort(nodeClass, node.used, ++lastSerial));
        cohort.nodes.add(node);
        node.cohort = cohort;
        free = free.plus(cohort.free());
    }

    private NodeClass leave(NodeState node) {
        Cohort cohort = requireNonNull(node.cohort);
        cohort.nodes.remove(node);
        node.cohort = null;
        free = free.minus(cohort.free());
        if (cohort.nodes.isEmpty()) {
            cohorts.remove(new Occupancy(cohort.nodeClass(), cohort.used()));
        }
        return cohort.nodeClass();
    }
}

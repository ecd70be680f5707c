package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.Constraints;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The nodes, indexed by pool, class and free room, and the one place where room is taken and given back. */
public final class Nodes {
    private static final int WIDEST_LENS = 20_000;

    private final ResourceIndex resources;
    private final Map<String, NodeState> byName = new LinkedHashMap<>();
    private final Map<Pool.Key, Pool> pools = new TreeMap<>(Comparator.comparing(Pool.Key::toString));
    private final Set<NodeState> vacated = new HashSet<>();
    private LabelLens lens = new LabelLens();
    private Amounts allocatable = Amounts.NONE;
    private long layout;

    Nodes(ResourceIndex resources) {
        this.resources = resources;
    }

    public Collection<Pool> pools() {
        return pools.values();
    }

    /** The total of the nodes that are in service. */
    public Amounts allocatable() {
        return allocatable;
    }

    /** Rises whenever a node comes, goes or changes. */
    public long layout() {
        return layout;
    }

    /** The nodes on which room has been given back, to them or to a queue, since the last call. */
    public Set<NodeState> takeVacated() {
        Set<NodeState> taken = Set.copyOf(vacated);
        vacated.clear();
        return taken;
    }

    /** Splits classes as far as these constraints can tell their nodes apart. */
    public void distinguish(Constraints constraints) {
        constraints.requirements().map(lens::widen).filter(Objects::nonNull).forEach(this::reclassify);
    }

    /** Merges the classes again once past pods have split them too far. If so, all constraints must be made known anew. */
    public boolean forgetDistinctions() {
        if (lens.size() <= WIDEST_LENS) {
            return false;
        }
        lens = new LabelLens();
        reclassify(_ -> true);
        return true;
    }

    private void reclassify(Predicate<Map<String, String>> affected) {
        for (NodeState node : byName.values()) {
            NodeClass nodeClass = node.nodeClass();
            if (nodeClass != null && node.facts != null && affected.test(node.facts.labels())) {
                Map<String, String> labels = lens.show(node.facts.labels());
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

    /** Sets a node's facts, or with null removes it. Returns the gangs that hold room there, if anything changed. */
    List<Gang> update(String name, @Nullable NodeFacts facts) {
        NodeState node = named(name);
        if (Objects.equals(facts, node.facts)) {
            forgetIfUnused(node);
            return List.of();
        }
        layout++;
        node.seats.forEach(seat -> charge(seat, -1));
        NodeClass before = node.nodeClass();
        if (before != null) {
            before.pool().remove(node);
            count(before.pool(), before.traits(), -1);
            if (before.pool().classes().isEmpty()) {
                pools.remove(before.pool().key);
            }
        }
        node.facts = facts;
        if (facts != null) {
            Pool pool = pools.computeIfAbsent(Pool.Key.of(facts), Pool::new);
            var traits =
                    new NodeTraits(lens.show(facts.labels()), facts.taints(), resources.amounts(facts.allocatable()));
            pool.add(node, traits);
            count(pool, traits, 1);
        }
        node.seats.forEach(seat -> charge(seat, 1));
        forgetIfUnused(node);
        return holders(node);
    }

    /** The gangs that hold room on the node, if it no longer has all of that. Other schedulers do not know of holds. */
    List<Gang> crowdedOut(NodeState node) {
        NodeClass nodeClass = node.nodeClass();
        return nodeClass == null || node.used.fitsIn(nodeClass.traits().allocatable()) ? List.of() : holders(node);
    }

    private static List<Gang> holders(NodeState node) {
        return node.seats.stream()
                .filter(seat -> seat.held)
                .map(seat -> requireNonNull(seat.gang))
                .distinct()
                .toList();
    }

    /** Keeps room for a gang. */
    public Seat hold(NodeState node, Amounts request, Gang gang) {
        return enter(new Seat(node, request, gang, true));
    }

    /** Counts a pod that is bound. */
    Seat occupy(String node, Amounts request, @Nullable Gang gang) {
        return enter(new Seat(named(node), request, gang, false));
    }

    public void vacate(Seat seat) {
        undo(seat);
        vacated.add(seat.node());
    }

    /** Gives back a seat that nothing else has had the chance to miss. */
    public void undo(Seat seat) {
        charge(seat, -1);
        seat.node().seats.remove(seat);
        forgetIfUnused(seat.node());
    }

    void setHeld(Seat seat, boolean held) {
        if (seat.held != held && seat.queue != null) {
            seat.queue.post(Balance.ofHeld(seat.request()), held ? 1 : -1);
        }
        seat.held = held;
    }

    /** Moves the charge for a seat to the queue that its gang is in now. */
    void recharge(Seat seat) {
        charge(seat, -1);
        seat.queue = seat.gang == null ? null : seat.gang.queue;
        charge(seat, 1);
        vacated.add(seat.node());
    }

    private Seat enter(Seat seat) {
        seat.queue = seat.gang == null ? null : seat.gang.queue;
        seat.node().seats.add(seat);
        charge(seat, 1);
        return seat;
    }

    private static void charge(Seat seat, int sign) {
        NodeState node = seat.node();
        Pool pool = node.pool();
        Amounts unqueuedBefore = node.unqueued;
        node.used = node.used.plus(seat.request(), sign);
        if (seat.gang != null) {
            seat.gang.used = seat.gang.used.plus(seat.request(), sign);
        }
        if (seat.queue == null) {
            node.unqueued = node.unqueued.plus(seat.request(), sign);
        } else {
            seat.queue.charge(pool, seat, sign);
        }
        if (pool != null) {
            pool.reindex(node, unqueuedBefore);
        }
    }

    private void count(Pool pool, NodeTraits traits, int sign) {
        if (pool.inService()) {
            allocatable = allocatable.plus(traits.allocatable(), sign);
        }
    }

    private NodeState named(String name) {
        return byName.computeIfAbsent(name, NodeState::new);
    }

    private void forgetIfUnused(NodeState node) {
        if (node.facts == null && node.seats.isEmpty()) {
            byName.remove(node.name());
        }
    }
}

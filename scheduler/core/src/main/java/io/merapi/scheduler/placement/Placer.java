package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.NodeClass;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.model.Slot;
import io.merapi.scheduler.plugins.Applicant;
import io.merapi.scheduler.plugins.Policy;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** Makes attempts under one policy, and keeps between them what is known of each shape. */
public final class Placer {
    private static final long MAX_WEIGHT = 1_500_000;
    private static final int WEIGH_EVERY = 256;

    private final Cluster cluster;
    private final Policy policy;
    /** Least recently used first. */
    private final Map<Shape, Prospects> prospects = new LinkedHashMap<>(16, 0.75f, true);

    private int madeSinceWeighing;

    public Placer(Cluster cluster, Policy policy) {
        this.cluster = cluster;
        this.policy = policy;
    }

    public Attempt attempt(QueueAccount queue, Need need) {
        if (madeSinceWeighing >= WEIGH_EVERY) {
            shed();
        }
        return new Attempt(cluster, policy, this::prospects, queue, need, _ -> true);
    }

    /** Whether such a pod can take over a seat that was kept for it. */
    public boolean suits(Slot slot, Seat seat) {
        Shape shape = slot.shape();
        Prospects known = prospects(shape);
        NodeClass nodeClass = seat.node().nodeClass();
        return nodeClass != null
                && seat.isFor(shape)
                && known.suits(nodeClass)
                && !cluster.rejections()
                        .avoidedBy(shape)
                        .containsKey(seat.node().name())
                && (slot.bonds().equals(seat.bonds()) || (seat.bonds().isNone() && policy.ignores(slot.bonds())));
    }

    /** Whether the shape's selector, affinity and tolerations allow these nodes. Call {@link #pools} before listing the classes, since a new shape may split them. */
    public boolean suits(Shape shape, NodeClass nodeClass) {
        return prospects(shape).suits(nodeClass);
    }

    /** Whether nothing that the pod must keep away from has come since its seat was chosen, and its zone is still open. */
    public boolean stillSuits(Member pod, Gang gang) {
        Seat seat = requireNonNull(pod.seat());
        // A change of a node ends the holds on it, but not the seat of a pod whose bind was on the way and was then
        // refused.
        if (pod.refusal() != null && !suitsNode(pod.slot().shape(), seat.node())) {
            return false;
        }
        return seat.bonds().isNone()
                || policy.judge(new Applicant(gang, pod.slot(), gang::seats, seat))
                                .exclusion(seat.node())
                        == null;
    }

    private boolean suitsNode(Shape shape, NodeState node) {
        Prospects known = prospects(shape);
        NodeClass nodeClass = node.nodeClass();
        return nodeClass != null && known.suits(nodeClass);
    }

    /** The pools that have a node for this shape, whatever runs there now. */
    public Set<Pool> pools(Shape shape) {
        return prospects(shape).capacityWhenEmpty().keySet();
    }

    /** Makes sure that nodes are told apart as far as this shape can. */
    Prospects prospects(Shape shape) {
        return prospects.computeIfAbsent(shape, _ -> {
            madeSinceWeighing++;
            return new Prospects(shape, cluster.nodes(), policy);
        });
    }

    private void shed() {
        madeSinceWeighing = 0;
        if (cluster.nodes().forgetDistinctions()) {
            prospects.clear();
        }
        long weight = prospects.values().stream().mapToLong(Prospects::weight).sum();
        for (Iterator<Prospects> eldest = prospects.values().iterator(); weight > MAX_WEIGHT; eldest.remove()) {
            weight -= eldest.next().weight();
        }
    }
}

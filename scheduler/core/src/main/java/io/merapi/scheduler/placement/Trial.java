package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Nodes;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.model.Slot;
import java.util.ArrayList;
import java.util.List;

/** Seats taken on trial. Closing gives them all back, unless they were kept. */
final class Trial implements AutoCloseable {
    private record Taken(Slot slot, Seat seat, Pool pool) {}

    private final Nodes nodes;
    private final Gang gang;
    private final Allowance allowance;
    private final List<Taken> taken = new ArrayList<>();

    Trial(Nodes nodes, Gang gang, Allowance allowance) {
        this.nodes = nodes;
        this.gang = gang;
        this.allowance = allowance;
    }

    void take(Slot slot, NodeState node) {
        Pool pool = requireNonNull(node.nodeClass()).pool();
        allowance.take(pool, slot.shape().request(), 1);
        taken.add(new Taken(slot, nodes.hold(node, slot.shape().request(), gang), pool));
    }

    /** The seats join the gang's hold. */
    void keep() {
        taken.forEach(each -> gang.hold().add(each.slot(), each.seat()));
        taken.clear();
    }

    @Override
    public void close() {
        for (Taken each : taken.reversed()) {
            nodes.undo(each.seat());
            allowance.take(each.pool(), each.seat().request(), -1);
        }
    }
}

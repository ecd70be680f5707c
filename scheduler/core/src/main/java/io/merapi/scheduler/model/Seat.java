package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.claims.Grant;
import io.merapi.scheduler.claims.Use;
import io.merapi.scheduler.resources.Amounts;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The room of one pod on one node, and whom it is charged to. */
public final class Seat {
    public enum State {
        /** Kept for a gang that cannot start yet. Pods that will end may still be in it, and no queue is charged. */
        RESERVED,
        /** Won by a gang, and charged to it, but no pod has been bound to it. */
        HELD,
        TAKEN
    }

    private final NodeState node;
    private final Amounts asked;
    private Amounts request;
    private final String role;
    final @Nullable Gang gang;
    State state;
    Bonds bonds;

    @Nullable
    Member pod;

    @Nullable
    QueueAccount queue;

    /** Whether it is charged to a queue that its gang is not in any more. */
    boolean inFormerQueue;

    List<Set<Seat>> listedIn = List.of();

    /** Its volumes and devices: granted until the pod is seen bound, and counted from then on. */
    List<Grant> grants = List.of();

    List<Use> counted = List.of();
    boolean claimsWritten;
    private @Nullable Instant preparingSince;

    Seat(NodeState node, Slot slot, @Nullable Gang gang, State state) {
        this.node = node;
        this.asked = slot.shape().request();
        this.request = node.rates.charge(asked);
        this.role = slot.role();
        this.bonds = slot.bonds();
        this.gang = gang;
        this.state = state;
    }

    public NodeState node() {
        return node;
    }

    /** What its pod asks for, and what that counts for on its node in the derived resources. */
    public Amounts request() {
        return request;
    }

    public boolean isFor(Shape shape) {
        return asked.equals(shape.request());
    }

    /** Only while it is off the books. While a device plugin is down its node offers nothing, and the pods there count as they did. */
    void rate() {
        if (node.rates.knows(asked)) {
            request = node.rates.charge(asked);
        }
    }

    public String role() {
        return role;
    }

    public Bonds bonds() {
        return bonds;
    }

    public State state() {
        return state;
    }

    public @Nullable Gang gang() {
        return gang;
    }

    /** The queue that it is charged to. A bound pod's stays the same when its gang goes to another queue, or its group is deleted. */
    public @Nullable QueueAccount queue() {
        return queue;
    }

    /** Null while the seat is open, on trial or reserved. */
    public @Nullable Member pod() {
        return pod;
    }

    public List<Grant> grants() {
        return grants;
    }

    /** When its claims were first looked at, which may be now. */
    public Instant preparingSince(Instant now) {
        preparingSince = requireNonNullElse(preparingSince, now);
        return preparingSince;
    }

    /** From now on, giving up the seat must undo what its grants wrote. */
    public void noteClaimsWritten() {
        claimsWritten = true;
    }

    public boolean isLeaving() {
        return pod != null && pod.stage == Stage.LEAVING;
    }
}

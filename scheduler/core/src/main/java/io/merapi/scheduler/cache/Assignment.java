package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimUsage;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The room of one pod on one node, and whom it is charged to. */
public final class Assignment {
    public enum State {
        /** Kept for a gang that cannot start yet. Pods that will end may still be in it, and no queue is charged. */
        RESERVED,
        /** Won by a gang, and charged to it, but no pod has been bound to it. */
        HELD,
        BOUND
    }

    private final NodeInfo node;
    private final ResourceVector podRequest;
    private ResourceVector request;
    private final String role;
    final @Nullable Gang gang;
    State state;
    ResolvedPodConstraints constraints;

    @Nullable
    PodInfo pod;

    @Nullable
    QueueInfo queue;

    /** Whether it is charged to a queue that its gang is not in any more. */
    boolean chargedToPreviousQueue;

    List<Set<Assignment>> listedIn = List.of();

    /** Its volumes and devices: granted until the pod is seen bound, and counted from then on. */
    List<AssumedClaims> grants = List.of();

    List<ClaimUsage> claimUses = List.of();
    boolean claimsWritten;
    private @Nullable Instant preBindSince;

    Assignment(NodeInfo node, PodSetKey podSetKey, @Nullable Gang gang, State state) {
        this.node = node;
        this.podRequest = podSetKey.shape().request();
        this.request = node.rates.withDerived(podRequest);
        this.role = podSetKey.role();
        this.constraints = podSetKey.constraints();
        this.gang = gang;
        this.state = state;
    }

    public NodeInfo node() {
        return node;
    }

    /** What its pod asks for, and what that counts for on its node in the derived resources. */
    public ResourceVector request() {
        return request;
    }

    public boolean isFor(Shape shape) {
        return podRequest.equals(shape.request());
    }

    /** Only while it is off the books. While a device plugin is down its node offers nothing, and the pods there count as they did. */
    void updateRequest() {
        if (node.rates.offersAllGpusOf(podRequest)) {
            request = node.rates.withDerived(podRequest);
        }
    }

    public String role() {
        return role;
    }

    public ResolvedPodConstraints constraints() {
        return constraints;
    }

    public State state() {
        return state;
    }

    public @Nullable Gang gang() {
        return gang;
    }

    /** The queue that it is charged to. A bound pod's stays the same when its gang goes to another queue, or its group is deleted. */
    public @Nullable QueueInfo queue() {
        return queue;
    }

    /** Null while the seat is open, on trial or reserved. */
    public @Nullable PodInfo pod() {
        return pod;
    }

    public List<AssumedClaims> grants() {
        return grants;
    }

    /** When its claims were first looked at, which may be now. */
    public Instant preBindSince(Instant now) {
        preBindSince = requireNonNullElse(preBindSince, now);
        return preBindSince;
    }

    /** From now on, giving up the seat must undo what its grants wrote. */
    public void noteClaimsWritten() {
        claimsWritten = true;
    }

    public boolean isLeaving() {
        return pod != null && pod.stage == PodStage.LEAVING;
    }
}

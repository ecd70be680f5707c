package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.vgpu.VgpuLedger;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.cards.CardRequest;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimUsage;
import io.merapi.scheduler.prebind.dra.PodDevices;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One pod's resources on one node, and the gang and queue that they are charged to. The pod may not exist yet, or may
 * not be bound yet: see {@link State}.
 */
public final class Assignment {
    public enum State {
        /** Reserved for a starving gang. Other pods may still be using the resources, and no queue is charged. */
        RESERVED,
        /** Held for a gang and charged to its queue, but no pod has been bound to it. */
        HELD,
        BOUND
    }

    private final NodeInfo node;
    private final ResourceVector podRequest;
    private final CardRequest cardRequest;
    private final VgpuLedger vgpus;
    private CardBooking booking;
    private ResourceVector requestWithoutDevices;
    private ResourceVector deviceCharge = ResourceVector.NONE;
    private ResourceVector request;
    private final String role;
    final @Nullable Gang gang;
    State state;
    ResolvedPodConstraints constraints;

    @Nullable
    PodInfo pod;

    @Nullable
    QueueInfo queue;

    String user = "";

    /** Whether it is charged to a queue that its gang is not in any more. */
    boolean chargedToPreviousQueue;

    List<Set<Assignment>> listedIn = List.of();

    /**
     * The volumes and devices that are assumed for the pod, until the watch shows it bound. From then on {@link
     * #claimUses} counts them.
     */
    List<AssumedClaims> assumedClaims = List.of();

    List<ClaimUsage> claimUses = List.of();
    boolean claimsWritten;

    /** Null if it has no DRA devices. */
    @Nullable
    PodDevices devices;

    private @Nullable Instant preBindSince;

    Assignment(NodeInfo node, PodSetKey podSetKey, CardBooking booking, @Nullable Gang gang, State state) {
        this.node = node;
        this.podRequest = podSetKey.shape().request();
        this.cardRequest = podSetKey.shape().cards();
        this.vgpus = state != State.BOUND && !booking.isNone() && booking.isCertain()
                ? node.cards.ledgerOf(booking, node.vgpuCards())
                : cardRequest.assigned();
        this.booking = booking;
        this.requestWithoutDevices = node.cards.charge(podRequest, booking);
        this.request = requestWithoutDevices;
        this.role = podSetKey.role();
        this.constraints = podSetKey.constraints();
        this.gang = gang;
        this.state = state;
    }

    public NodeInfo node() {
        return node;
    }

    /** The pod's requests, with the derived resources that they count for on this node, such as GPUs of its kind, and the DRA devices that it is charged for. */
    public ResourceVector request() {
        return request;
    }

    /** What must fit in the node's allocatable. Whether devices fit is for their allocation to say: they may overlap, or be on the network. */
    public ResourceVector requestWithoutDevices() {
        return requestWithoutDevices;
    }

    public ResourceVector deviceCharge() {
        return deviceCharge;
    }

    /** Call only while the assignment is not charged. */
    void setDeviceCharge(ResourceVector charge) {
        deviceCharge = charge;
        request = requestWithoutDevices.plus(charge);
    }

    /** A card that was chosen with no regard to the gang's other pods does not suit a pod that needs its own. */
    public boolean isFor(Shape shape) {
        return podRequest.equals(shape.request())
                && (booking.isNone()
                        || cardRequest.needsOwnCard()
                        || !shape.cards().needsOwnCard())
                && ((booking.isNone() && shape.cards().vgpu().isEmpty()) || cardRequest.asksTheSameAs(shape.cards()))
                && (shape.cards().assigned().equals(VgpuLedger.NONE)
                        || shape.cards().assigned().equals(vgpus));
    }

    /** What it takes of the node's shared cards. */
    public CardBooking booking() {
        return booking;
    }

    /** Its vGPU cards, by their UUIDs. */
    public VgpuLedger vgpus() {
        return vgpus;
    }

    public boolean hasVgpus() {
        return !cardRequest.vgpu().isEmpty();
    }

    /**
     * Call only while the assignment is not charged. While a device plugin is down, its node offers no GPUs; the pods
     * there then keep their last request.
     */
    void updateRequest() {
        booking = node.cards.booking(podRequest, cardRequest, vgpus, node.vgpuCards());
        if (node.cards.rates().offersAllGpusOf(podRequest)) {
            requestWithoutDevices = node.cards.charge(podRequest, booking);
            request = requestWithoutDevices.plus(deviceCharge);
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

    /**
     * The queue that it is charged to. A bound pod's stays the same when its gang goes to another queue, or its group
     * is deleted.
     */
    public @Nullable QueueInfo queue() {
        return queue;
    }

    /** The user that it is charged to within its queue. Like the queue, it changes only while nothing is charged. */
    public String user() {
        return user;
    }

    /** Null for a placeholder, a reservation, or an assignment within a trial. */
    public @Nullable PodInfo pod() {
        return pod;
    }

    public List<AssumedClaims> assumedClaims() {
        return assumedClaims;
    }

    /** When pre-binding its claims began. The first call starts that time. */
    public Instant preBindSince(Instant now) {
        preBindSince = requireNonNullElse(preBindSince, now);
        return preBindSince;
    }

    /** From now on, releasing the assignment must undo the writes to its claims. */
    public void markClaimsWritten() {
        claimsWritten = true;
    }

    boolean needsOwnCard() {
        return cardRequest.needsOwnCard();
    }

    /** Unlike a pod that has only been chosen as a victim, one that is being deleted cannot be reprieved. */
    boolean isTerminating() {
        return pod != null && pod.facts.status() == PodFacts.Status.TERMINATING;
    }

    public boolean isLeaving() {
        return pod != null && pod.stage == PodStage.LEAVING;
    }
}

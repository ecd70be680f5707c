package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.api.vgpu.VgpuCard;
import io.merapi.api.vgpu.VgpuCardFilter;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.cards.CardFilter;
import io.merapi.scheduler.cards.NodeCards;
import io.merapi.scheduler.cards.VgpuCards;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.prebind.dra.DeviceOffer;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A node and the assignments on it. Watches have no common order, so it can have pods before the Node is seen, and
 * after it is deleted.
 */
public final class NodeInfo {
    private final String name;
    final Set<Assignment> assignments = new LinkedHashSet<>();

    @Nullable
    NodeFacts facts;

    @Nullable
    NodeBucket bucket;

    DeviceOffer devices = DeviceOffer.NONE;
    boolean offersGpusTwice;

    /** Its shared cards, with the bookings of all its assignments. */
    NodeCards cards;

    ResourceVector used = ResourceVector.NONE;
    /** The part of {@link #used} that no queue is charged for: mostly other schedulers' pods. */
    ResourceVector usedOutsideQueues = ResourceVector.NONE;

    /** The HyperNodes that it is in, lowest tier first. */
    List<TopologyDomain> domains = List.of();

    List<NodeImageIndex.Image> images = List.of();

    NodeInfo(String name, NodeCards cards) {
        this.cards = cards;
        this.name = name;
    }

    public String name() {
        return name;
    }

    /** Null while the node is not known to exist. */
    public @Nullable NodeClass nodeClass() {
        return bucket == null ? null : bucket.nodeClass();
    }

    public ResourceVector free() {
        return bucket == null ? ResourceVector.NONE : bucket.free();
    }

    /** Unlike {@link #free}, its resources are negative where holds and reservations exceed the node. */
    public FreeCapacity capacity() {
        return new FreeCapacity(allocatable().minus(used), cards);
    }

    public DeviceOffer devices() {
        return devices;
    }

    /** Whether a device plugin and a DRA driver both offer its GPUs of some vendor. */
    public boolean offersGpusTwice() {
        return offersGpusTwice;
    }

    public NodeCards cards() {
        return cards;
    }

    /** The ways in which a pod of the gang fits on the shared cards that it may use. */
    public List<CardBooking> cardOptions(Shape pod, Gang gang) {
        CardFilter filter = pod.cards().limitsUuids() ? byUuid(pod) : CardFilter.ANY;
        if (pod.cards().needsOwnCard()) {
            for (Assignment other : assignments) {
                if (gang.equals(other.gang) && !other.isTerminating()) {
                    filter = filter.without(other.booking());
                }
            }
        }
        return cards.options(pod.request(), pod.cards(), filter);
    }

    /** Whether a pod that needs its own card would get that of a pod of its gang whose eviction may yet be called off. */
    public boolean sharesCardWithOwnVictim(Assignment assignment) {
        return assignment.needsOwnCard()
                && assignments.stream()
                        .anyMatch(other -> other.isLeaving()
                                && !other.isTerminating()
                                && Objects.equals(other.gang, assignment.gang)
                                && other.booking().overlaps(assignment.booking()));
    }

    private CardFilter byUuid(Shape pod) {
        VgpuCardFilter filter = pod.cards().vgpu().getFirst().filter();
        return (resource, card) ->
                cards.sets().stream().noneMatch(set -> set instanceof VgpuCards && set.resource() == resource)
                        || filter.acceptsUuid(vgpuCards().get(card).uuid());
    }

    List<VgpuCard> vgpuCards() {
        return facts == null ? List.of() : facts.vgpu().cards();
    }

    public @Nullable Pool pool() {
        return bucket == null ? null : bucket.nodeClass().pool();
    }

    public @Nullable NodeBucket bucket() {
        return bucket;
    }

    /** Throws if the node is not known to exist. */
    public NodeFacts facts() {
        return requireNonNull(facts);
    }

    public @Nullable String label(String key) {
        return facts == null ? null : facts.labels().get(key);
    }

    public ResourceVector allocatable() {
        return bucket == null
                ? ResourceVector.NONE
                : bucket.nodeClass().traits().allocatable();
    }

    /** Includes holds and reservations, so it may exceed what the node has. */
    public ResourceVector used() {
        return used;
    }

    public Collection<Assignment> assignments() {
        return assignments;
    }

    /** The sum of the requests of some of its assignments. */
    public ResourceVector requested(Predicate<Assignment> which) {
        return assignments.stream()
                .filter(which)
                .map(Assignment::request)
                .reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    /** Like {@link #requested}, by {@link Assignment#requestWithoutDevices}. */
    public ResourceVector requestedWithoutDevices(Predicate<Assignment> which) {
        return assignments.stream()
                .filter(which)
                .map(Assignment::requestWithoutDevices)
                .reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    /** Whether its assignments exceed its resources or any of its cards. Holds and reservations count. */
    public boolean isOverbooked() {
        return !used.fitsIn(allocatable())
                || (!cards.sets().isEmpty()
                        && assignments.stream().anyMatch(each -> cards.isOverbooked(each.booking())));
    }

    /** Whether some of its assignments would fit if only certain others were there too. */
    public boolean fitTogether(Predicate<Assignment> these, Predicate<Assignment> beside) {
        if (!requestedWithoutDevices(these)
                .fitsIn(allocatable().minus(requestedWithoutDevices(beside.and(these.negate()))))) {
            return false;
        }
        NodeCards booked = cardsWith(these.or(beside));
        return assignments.stream().filter(these).noneMatch(assignment -> booked.isOverbooked(assignment.booking()));
    }

    /** Its shared cards with the bookings of only some of its assignments. */
    public NodeCards cardsWith(Predicate<Assignment> which) {
        NodeCards booked = cards;
        if (!cards.sets().isEmpty()) {
            for (Assignment assignment : assignments) {
                booked = which.test(assignment) ? booked : booked.plus(assignment.booking(), -1);
            }
        }
        return booked;
    }

    /**
     * Whether a released assignment would fit again beside the bound and held ones. They are scanned only if it does
     * not fit beside all.
     */
    boolean fitsIgnoringReservations(Assignment released) {
        Predicate<Assignment> notReserved = assignment -> assignment.state != Assignment.State.RESERVED;
        return (released.request().fitsIn(free())
                        || released.requestWithoutDevices()
                                .fitsIn(allocatable().minus(requestedWithoutDevices(notReserved))))
                && !cardsWith(notReserved).plus(released.booking(), 1).isOverbooked(released.booking());
    }
}

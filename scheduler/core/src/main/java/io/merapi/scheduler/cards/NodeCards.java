package io.merapi.scheduler.cards;

import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.api.gpu.ReplicaBookings;
import io.merapi.api.vgpu.VgpuCard;
import io.merapi.api.vgpu.VgpuLedger;
import io.merapi.scheduler.config.VgpuSettings;
import io.merapi.scheduler.resources.GpuAccountingRates;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All the shared cards of one node, and what is booked on them. It is immutable, and has no {@link CardSet} on a node
 * whose GPUs are not shared. In each method, {@code requests} is the pod's requests, which say the sets that it uses.
 */
public final class NodeCards {
    /** The kind of vGPU cards that no GpuKind describes. */
    public static final String VGPU_KIND = "vgpu";

    private static final List<CardBooking> NO_CARD_NEEDED = List.of(CardBooking.NONE);

    private final ResourceIndex resources;
    private final GpuAccountingRates rates;
    private final List<CardSet> sets;
    private final int hash;

    private NodeCards(ResourceIndex resources, GpuAccountingRates rates, List<CardSet> sets) {
        this.resources = resources;
        this.rates = rates;
        this.sets = sets;
        this.hash = sets.hashCode();
    }

    /** The cards of a node with these GPUs, with nothing booked. */
    public static NodeCards empty(ResourceIndex resources, List<NodeGpuResource> offers, VgpuLayout vgpu) {
        List<NodeGpuResource> all = new ArrayList<>(offers);
        if (!vgpu.cards().isEmpty()) {
            all.removeIf(offer -> offer.resource().equals(vgpu.names().number()));
            all.add(vgpuOffer(offers, vgpu));
        }
        var rates = new GpuAccountingRates(resources, all);
        List<CardSet> sets = new ArrayList<>(0);
        for (NodeGpuResource offer : all) {
            int resource = resources.position(offer.resource());
            if (!vgpu.cards().isEmpty() && offer.resource().equals(vgpu.names().number())) {
                sets.add(VgpuCards.empty(resource, vgpu));
            } else if (offer.sharedBy() > 1) {
                sets.add(new ReplicatedCards(resource, rates.gpuFraction(resource), ReplicaBookings.none(offer)));
            }
        }
        return new NodeCards(resources, rates, List.copyOf(sets));
    }

    private static NodeGpuResource vgpuOffer(List<NodeGpuResource> offers, VgpuLayout vgpu) {
        String kind = offers.stream()
                .filter(offer -> offer.resource().equals(vgpu.names().number())
                        && !offer.kind().isEmpty())
                .map(NodeGpuResource::kind)
                .findFirst()
                .orElse(VGPU_KIND);
        int slots = vgpu.cards().stream().mapToInt(VgpuCard::slots).max().orElseThrow();
        return new NodeGpuResource(vgpu.names().number(), kind, Math.max(1, slots), 0);
    }

    /** Rounds down, so that the parts of a card never add up to more than the card, but to at least 1. */
    static long fractionOf(long whole, long part, long size) {
        return Math.max(
                1,
                BigInteger.valueOf(whole)
                        .multiply(BigInteger.valueOf(part))
                        .divide(BigInteger.valueOf(Math.max(1, size)))
                        .longValue());
    }

    public GpuAccountingRates rates() {
        return rates;
    }

    public List<CardSet> sets() {
        return sets;
    }

    /** Whether the units of this resource are parts of shared cards here. */
    public boolean isShared(int resource) {
        return sets.stream().anyMatch(set -> set.resource() == resource);
    }

    /** Whether a pod with these requests would get a shared card here. */
    public boolean serve(ResourceVector requests) {
        for (int set = 0; set < sets.size(); set++) {
            if (requests.get(sets.get(set).resource()) > 0) {
                return true;
            }
        }
        return false;
    }

    /** How many such pods fit, going by the cards alone. */
    public int copies(ResourceVector requests, CardRequest request) {
        int copies = Integer.MAX_VALUE;
        for (int position = 0; position < sets.size(); position++) {
            CardSet set = sets.get(position);
            if (requests.get(set.resource()) > 0) {
                copies = Math.min(copies, set.copies(requests.get(set.resource()), request));
            }
        }
        return copies;
    }

    /** The ways in which one such pod fits. A pod that needs no shared card here has one, which books nothing. */
    public List<CardBooking> options(ResourceVector requests, CardRequest request, CardFilter filter) {
        List<CardBooking> options = NO_CARD_NEEDED;
        for (CardSet set : sets) {
            if (requests.get(set.resource()) > 0) {
                List<CardBooking> own = set.options(requests.get(set.resource()), request, filter);
                options = options.stream()
                        .flatMap(before -> own.stream().map(before::and))
                        .toList();
            }
        }
        return options;
    }

    /** The booking of a pod that has its node, whether or not it fits. {@code registered} are its vGPU cards. */
    public CardBooking booking(
            ResourceVector requests, CardRequest request, VgpuLedger assigned, List<VgpuCard> registered) {
        CardBooking booking = CardBooking.NONE;
        for (CardSet set : sets) {
            if (requests.get(set.resource()) > 0) {
                booking = booking.and(
                        switch (set) {
                            case ReplicatedCards replicas -> replicas.booking(requests.get(set.resource()), request);
                            case VgpuCards vgpu -> vgpu.booking(request, assigned, registered);
                        });
            }
        }
        return booking;
    }

    /** The vGPU cards of a booking, as they are recorded on the pod. */
    public VgpuLedger ledgerOf(CardBooking booking, List<VgpuCard> registered) {
        List<VgpuLedger.Entry> entries = booking.parts().stream()
                .filter(part -> setOf(part) instanceof VgpuCards)
                .map(part -> new VgpuLedger.Entry(registered.get(part.card()).uuid(), part.memory(), part.cores()))
                .toList();
        return entries.isEmpty() ? VgpuLedger.NONE : new VgpuLedger(List.of(entries));
    }

    /** Whether deviceshare.SchedulePolicy chooses such a pod's cards, in which case it gets its first option. */
    public boolean followPolicy(ResourceVector requests) {
        for (CardSet set : sets) {
            if (set instanceof VgpuCards vgpu && requests.get(set.resource()) > 0) {
                return vgpu.layout().policy() != VgpuSettings.Policy.NONE;
            }
        }
        return false;
    }

    /** Adds a booking, whether or not it fits. The sign -1 takes it off again. */
    public NodeCards plus(CardBooking booking, int sign) {
        if (booking.isNone()) {
            return this;
        }
        List<CardSet> next = new ArrayList<>(sets);
        for (CardBooking.Part part : booking.parts()) {
            next.replaceAll(set -> set.resource() == part.resource() ? set.plus(part, sign) : set);
        }
        return new NodeCards(resources, rates, List.copyOf(next));
    }

    /** Whether any card of the booking has more booked than it has. The booking must be counted already. */
    public boolean isOverbooked(CardBooking booking) {
        return !booking.isNone()
                && booking.parts().stream().anyMatch(part -> setOf(part).isOverbooked(part.card()));
    }

    /**
     * Whether a booking that is counted already would not be made now. A vGPU card whose cores are all taken gets no pod
     * that asks for none, although such a pod does not overbook it.
     */
    public boolean wouldRefuse(CardBooking booking) {
        return isOverbooked(booking)
                || booking.parts().stream()
                        .anyMatch(part -> part.cores() == 0
                                && setOf(part) instanceof VgpuCards vgpu
                                && vgpu.used().get(part.card()).cores() >= VgpuCard.CORES);
    }

    /**
     * What a pod with this booking is charged: its requests, with the fraction of a GPU that it has in the derived
     * resources. vGPU memory and cores are requested for each card, so they are charged for all its cards.
     */
    public ResourceVector charge(ResourceVector requests, CardBooking booking) {
        if (booking.isNone()) {
            return rates.withDerived(requests);
        }
        Map<Integer, Long> gpus = new HashMap<>(2);
        Map<String, Long> vgpuTotals = new HashMap<>(0);
        for (CardBooking.Part part : booking.parts()) {
            gpus.merge(part.resource(), part.gpus(), ResourceVector::sum);
            if (part.gpus() > 0 && setOf(part) instanceof VgpuCards vgpu) {
                vgpuTotals.merge(vgpu.layout().names().memory(), part.memory(), ResourceVector::sum);
                vgpuTotals.merge(vgpu.layout().names().cores(), (long) part.cores(), ResourceVector::sum);
            }
        }
        return rates.withDerived(requests, gpus).max(resources.toVector(vgpuTotals));
    }

    /**
     * A node's allocatable with its derived resources. vGPU cards count whole, however many slots each has. An unhealthy
     * one counts too, since the pods on it are still charged. Slots without registered cards count for nothing.
     */
    public ResourceVector withDerived(ResourceVector allocatable) {
        Map<Integer, Long> gpus = new HashMap<>(0);
        allocatable
                .positiveResources()
                .filter(resource ->
                        resources.isVgpuNumber(resource) && !rates.offered().contains(resource))
                .forEach(resource -> gpus.put(resource, 0L));
        for (CardSet set : sets) {
            if (set instanceof VgpuCards vgpu) {
                gpus.put(set.resource(), vgpu.layout().cards().size() * ResourceIndex.ONE_GPU);
            }
        }
        return rates.withDerived(allocatable, gpus);
    }

    /** The memory that is free on the booking's vGPU cards. */
    public long freeVgpuMemory(CardBooking booking) {
        return booking.parts().stream()
                .mapToLong(part -> setOf(part) instanceof VgpuCards vgpu
                        ? vgpu.layout().cards().get(part.card()).memory()
                                - vgpu.used().get(part.card()).memory()
                        : 0)
                .sum();
    }

    /** Whether a pod may fit on the cards, and yet be charged more vGPU memory or cores than the node has free. */
    public boolean mayExceedAllocatable() {
        for (int position = 0; position < sets.size(); position++) {
            if (sets.get(position) instanceof VgpuCards vgpu && vgpu.layout().offersLess()) {
                return true;
            }
        }
        return false;
    }

    /** The first set that such a pod needs and does not fit on. */
    public Optional<CardSet> firstFull(ResourceVector requests, CardRequest request) {
        return used(requests)
                .filter(set -> set.copies(requests.get(set.resource()), request) == 0)
                .findFirst();
    }

    /** The sets that a pod with these requests uses. */
    public Stream<CardSet> used(ResourceVector requests) {
        return sets.stream().filter(set -> requests.get(set.resource()) > 0);
    }

    private CardSet setOf(CardBooking.Part part) {
        return sets.stream()
                .filter(set -> set.resource() == part.resource())
                .findFirst()
                .orElseThrow();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other || (other instanceof NodeCards that && hash == that.hash && sets.equals(that.sets));
    }

    @Override
    public int hashCode() {
        return hash;
    }

    @Override
    public String toString() {
        return sets.toString();
    }
}

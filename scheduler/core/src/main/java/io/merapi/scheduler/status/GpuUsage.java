package io.merapi.scheduler.status;

import static java.util.Objects.requireNonNull;

import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cards.CardBooking;
import io.merapi.scheduler.cards.CardSet;
import io.merapi.scheduler.cards.NodeCards;
import io.merapi.scheduler.cards.VgpuCards;
import io.merapi.scheduler.prebind.dra.DeviceOffer;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Some of a node's GPUs, and what is booked on them: those of one resource, one vGPU card, or those that DRA offers.
 *
 * @param kind the name of their GpuKind; without one, their resource or their DeviceClasses
 * @param form how they are offered, in words
 * @param card the position of a vGPU card on its node, and otherwise {@link #ALL_CARDS}
 * @param deviceMemory the bytes of one card or partition, or 0 if unknown
 * @param gpus in whole cards, where {@link ResourceIndex#ONE_GPU} is one
 * @param memory the bytes of shared cards. It is 0 of 0 for cards that are not shared
 * @param slots how many pods shared cards can take. It is 0 of 0 for cards that are not shared
 * @param bookings the pods that share the cards. It is empty in a total of several usages
 */
public record GpuUsage(
        String kind,
        String form,
        int card,
        long deviceMemory,
        Amount gpus,
        Amount memory,
        Amount slots,
        List<Booking> bookings) {
    /** The bytes that a pod has booked. A pod with several containers can have several bookings. */
    public record Booking(ObjectRef pod, long memory) {}

    /** How much is in use, of a total. */
    public record Amount(long used, long of) {
        static final Amount NONE = new Amount(0, 0);

        Amount plus(Amount other) {
            return new Amount(ResourceVector.sum(used, other.used), ResourceVector.sum(of, other.of));
        }
    }

    public static final int ALL_CARDS = -1;

    /** The form of the GPUs that DRA offers. */
    public static final String DRA = "DRA";

    public GpuUsage ofAnyCard() {
        return new GpuUsage(kind, form, ALL_CARDS, deviceMemory, gpus, memory, slots, List.of());
    }

    /** The sum with GPUs of the same kind, form and size. */
    public GpuUsage plus(GpuUsage other) {
        return new GpuUsage(
                kind,
                form,
                ALL_CARDS,
                deviceMemory,
                gpus.plus(other.gpus),
                memory.plus(other.memory),
                slots.plus(other.slots),
                List.of());
    }

    static List<GpuUsage> of(NodeInfo node, List<Assignment> assignments, ClusterCache cache) {
        List<GpuUsage> all = new ArrayList<>();
        List<NodeGpuResource> offers =
                new ArrayList<>(requireNonNull(node.pool()).gpus());
        for (CardSet set : node.cards().sets()) {
            if (set instanceof VgpuCards vgpu) {
                String resource = cache.resources().name(vgpu.resource());
                String kind = offers.stream()
                        .filter(offer -> offer.resource().equals(resource)
                                && !offer.kind().isEmpty())
                        .map(NodeGpuResource::kind)
                        .findFirst()
                        .orElse(NodeCards.VGPU_KIND);
                offers.removeIf(offer -> offer.resource().equals(resource));
                IntStream.range(0, vgpu.layout().cards().size())
                        .forEach(card -> all.add(ofVgpu(kind, vgpu, card, assignments)));
            }
        }
        offers.forEach(offer -> all.add(ofResource(offer, node, assignments, cache.resources())));
        DeviceOffer devices = node.devices();
        if (devices.gpus() > 0) {
            long charged =
                    sum(assignments.stream(), assignment -> assignment.request().get(ResourceIndex.ANY_GPU));
            long used = Math.max(
                    0, charged - sum(all.stream(), usage -> usage.gpus().used()));
            all.add(new GpuUsage(
                    String.join("+", devices.layout().gpuClasses()),
                    DRA,
                    ALL_CARDS,
                    0,
                    new Amount(used, devices.gpus()),
                    Amount.NONE,
                    Amount.NONE,
                    List.of()));
        }
        return all;
    }

    private static GpuUsage ofResource(
            NodeGpuResource offer, NodeInfo node, List<Assignment> assignments, ResourceIndex resources) {
        int resource = resources.position(offer.resource());
        long perUnit = node.cards().rates().gpuFraction(resource);
        var units = new Amount(
                sum(assignments.stream(), assignment -> assignment.request().get(resource)),
                node.allocatable().get(resource));
        boolean shared = offer.sharedBy() > 1;
        List<CardBooking.Part> booked = parts(assignments, resource).toList();
        return new GpuUsage(
                WireValues.textOr(offer.kind(), offer.resource()),
                form(offer),
                ALL_CARDS,
                offer.memory(),
                new Amount(
                        shared
                                ? sum(booked.stream(), CardBooking.Part::gpus)
                                : ResourceVector.product(units.used(), perUnit),
                        ResourceVector.product(units.of(), perUnit)),
                shared
                        ? new Amount(
                                sum(booked.stream(), part -> ResourceVector.product(part.memory(), part.units())),
                                ResourceVector.product(Math.ceilDiv(units.of(), offer.sharedBy()), offer.memory()))
                        : Amount.NONE,
                shared ? units : Amount.NONE,
                shared ? bookings(assignments, resource, _ -> true, 1) : List.of());
    }

    private static String form(NodeGpuResource offer) {
        String partition = offer.partition().isWhole()
                ? ""
                : "partition " + offer.partition().profile();
        String sharing = offer.sharedBy() > 1 ? "shared by " + offer.sharedBy() : "";
        return partition.isEmpty() || sharing.isEmpty()
                ? WireValues.textOr(partition + sharing, "whole")
                : partition + ", " + sharing;
    }

    private static GpuUsage ofVgpu(String kind, VgpuCards vgpu, int position, List<Assignment> assignments) {
        long unit = memoryUnit(vgpu);
        var card = vgpu.layout().cards().get(position);
        List<CardBooking.Part> booked = parts(assignments, vgpu.resource())
                .filter(part -> part.card() == position)
                .toList();
        long memory = ResourceVector.product(card.memory(), unit);
        return new GpuUsage(
                kind,
                card.healthy() ? "vGPU" : "vGPU, unhealthy",
                position,
                memory,
                new Amount(sum(booked.stream(), CardBooking.Part::gpus), ResourceIndex.ONE_GPU),
                new Amount(ResourceVector.product(sum(booked.stream(), CardBooking.Part::memory), unit), memory),
                new Amount(booked.size(), card.slots()),
                bookings(assignments, vgpu.resource(), part -> part.card() == position, unit));
    }

    private static List<Booking> bookings(
            List<Assignment> assignments, int resource, Predicate<CardBooking.Part> onCard, long memoryUnit) {
        return assignments.stream()
                .flatMap(assignment -> parts(List.of(assignment), resource)
                        .filter(onCard)
                        .map(part -> new Booking(
                                requireNonNull(assignment.pod()).ref(),
                                ResourceVector.product(
                                        ResourceVector.product(part.memory(), part.units()), memoryUnit))))
                .toList();
    }

    /** The bytes that an assignment has booked on shared cards. */
    static long bookedMemory(Assignment assignment) {
        return sum(
                assignment.node().cards().sets().stream(),
                set -> ResourceVector.product(
                        sum(
                                parts(List.of(assignment), set.resource()),
                                part -> ResourceVector.product(part.memory(), part.units())),
                        memoryUnit(set)));
    }

    /** The bytes of one unit of the memory that is booked on these cards. */
    private static long memoryUnit(CardSet set) {
        return set instanceof VgpuCards vgpu ? (long) vgpu.layout().names().memoryFactor() << 20 : 1;
    }

    private static Stream<CardBooking.Part> parts(List<Assignment> assignments, int resource) {
        return assignments.stream()
                .flatMap(assignment -> assignment.booking().parts().stream())
                .filter(part -> part.resource() == resource && part.gpus() > 0);
    }

    private static <T> long sum(Stream<T> items, ToLongFunction<T> amount) {
        return items.mapToLong(amount).reduce(0, ResourceVector::sum);
    }
}

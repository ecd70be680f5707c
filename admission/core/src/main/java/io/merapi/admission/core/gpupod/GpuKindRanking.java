package io.merapi.admission.core.gpupod;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.gpu.GpuRequest;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Picks the best kind of GPU for a new pod, given each kind's capacity. */
record GpuKindRanking(GpuRequest request, GpuGroupFacts group, Map<String, KindCapacity> capacities) {

    /** For a pod that may have any of the candidates, which are in the request's order of preference. */
    PodOnKind bestKind(List<PodOnKind> candidates) {
        return Collections.min(candidates, soonestFirst());
    }

    /** For the first pod of a group, whose other pods will have the same vendor. */
    PodOnKind bestKindOfBestVendor(List<PodOnKind> candidates) {
        Map<String, KindCapacity> byVendor =
                candidates.stream().collect(Collectors.toMap(PodOnKind::vendor, this::capacityOf, KindCapacity::plus));
        int minimum = Math.min(group.minimum(), CapacityEstimator.MAX_COUNTED);
        // A group of unknown size goes where it has the most room to grow, unless it says which kinds it prefers.
        int wanted =
                requireNonNullElse(group.size(), request.kinds().isEmpty() ? CapacityEstimator.MAX_COUNTED : minimum);
        Comparator<KindCapacity> vendorOrder = Comparator.<KindCapacity>comparingInt(vendor -> vendor.delayFor(minimum))
                .thenComparingInt(vendor -> -Math.min(wanted, vendor.now()))
                .thenComparingInt(vendor -> -Math.min(wanted, vendor.whenEmpty()));
        return Collections.min(
                candidates,
                Comparator.comparing((PodOnKind pod) -> requireNonNull(byVendor.get(pod.vendor())), vendorOrder)
                        .thenComparing(soonestFirst()));
    }

    /** Pods that must wait are spread over the kinds in proportion to their GPUs. */
    private Comparator<PodOnKind> soonestFirst() {
        return Comparator.comparing(
                this::capacityOf,
                Comparator.<KindCapacity>comparingInt(kind -> kind.delayFor(1))
                        .thenComparingDouble(kind -> kind.afterEviction() > 0 || kind.now() > 0 || kind.whenEmpty() == 0
                                ? 0
                                : kind.backlog()));
    }

    private KindCapacity capacityOf(PodOnKind pod) {
        return requireNonNull(capacities.get(pod.kind().name()));
    }
}

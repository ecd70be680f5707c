package io.merapi.admission.core.gpupod;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.GpuVendorRule;
import io.merapi.api.pod.AutoGroups;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Selects the kind of GPU for one new pod, together with the choices for other pods that are being created. */
final class GpuKindSelector {
    private final AdmissionRequest review;
    private final GpuRequest request;
    private final List<PodOnKind> candidates;
    private final NodeInventory inventory;
    private final GpuPodReader cluster;
    private final GpuGroupFacts group;
    private final List<JsonNode> quotas;
    private final GpuPodCache pods;
    private final GpuPodFacts own;

    /** The candidates are in the request's order of preference, and there is at least one. */
    GpuKindSelector(
            AdmissionRequest review,
            GpuRequest request,
            List<PodOnKind> candidates,
            NodeInventory inventory,
            GpuPodReader cluster) {
        this.review = review;
        this.request = request;
        this.candidates = candidates;
        this.inventory = inventory;
        this.cluster = cluster;
        this.own = candidates.getFirst().facts();
        this.group = GpuGroupFacts.read(candidates.getFirst().parsed(review.namespace()), request, cluster);
        this.quotas = cluster.resourceQuotas(review.namespace());
        this.pods = cluster.pods();
    }

    /** Empty if the pod is refused. */
    Optional<PodOnKind> select(ValidationResult result) {
        boolean seesAllPods = pods.isComplete();
        String vendor = group.mixesVendors() ? null : vendorOfGroup();
        if (vendor == null
                && !seesAllPods
                && group.hasPods()
                && !group.mixesVendors()
                && candidates.stream().map(PodOnKind::vendor).distinct().count() > 1) {
            // A pod with the wrong vendor could wait for as long as its group runs, while a refused one is created
            // again.
            result.deny(
                    "admission is still listing the cluster's pods, so it cannot yet tell which vendor's GPUs this pod's"
                            + " group has; try again in a few seconds");
            return Optional.empty();
        }
        PodOnKind chosen = chooseAndAssume(vendor);
        boolean hasSiblings = !Objects.equals(group.size(), 1) || !isAutomatic();
        if (vendor == null && !group.mixesVendors() && !own.group().isEmpty() && hasSiblings && !review.dryRun()) {
            vendor = cluster.agreeOnVendor(own.group(), chosen.vendor());
            chosen = vendor.equals(chosen.vendor()) ? chosen : chooseAndAssume(vendor);
        }
        if (vendor != null && !vendor.equals(chosen.vendor())) {
            result.warn("the pod can have no GPU of its group's vendor, " + WireValues.quote(vendor)
                    + ", so it may wait; " + GpuVendorRule.HOW_TO_ALLOW_A_MIX);
        }
        return Optional.of(chosen);
    }

    private boolean isAutomatic() {
        return own.group().startsWith(review.namespace() + "/" + AutoGroups.PREFIX);
    }

    /** Null if the group has none yet. The scheduler's word counts first, because the watch may be behind it. */
    private @Nullable String vendorOfGroup() {
        Set<String> replacementKinds = replacements().values().stream()
                .flatMap(kinds -> kinds.keySet().stream())
                .collect(Collectors.toSet());
        return inventory.gpuKinds().stream()
                .filter(kind -> replacementKinds.contains(kind.name()))
                .map(kind -> kind.spec().vendor())
                .findFirst()
                .or(() -> watchedGroup().stream()
                        .filter(other -> !other.vendor().isEmpty())
                        .min(Comparator.comparing(other -> other.node().isEmpty()))
                        .map(GpuPodFacts::vendor))
                .or(this::vendorNamedByGroup)
                .orElse(null);
    }

    /** A vendor that suits this pod, and whose resource another pod of the group asks for by its name. */
    private Optional<String> vendorNamedByGroup() {
        return watchedGroup().stream()
                .filter(other -> other.review().isEmpty())
                .flatMap(other ->
                        GpuVendorRule.vendorsNamed(other.demand().requests(), other.kind(), inventory.gpuKinds())
                                .stream())
                .filter(vendor ->
                        candidates.stream().anyMatch(pod -> pod.vendor().equals(vendor)))
                .findFirst();
    }

    /**
     * The index is rebuilt for each other inventory, so all reviews use the latest, unless it lacks their kinds. The
     * caller must hold the lock of the pods.
     */
    private GpuPodIndex index() {
        NodeInventory latest = cluster.inventory();
        return pods.index(request.eligibleKinds(latest.gpuKinds()).isEmpty() ? inventory : latest, cluster.now());
    }

    private List<GpuPodFacts> watchedGroup() {
        synchronized (pods) {
            return index().watchedGroupOf(own).toList();
        }
    }

    private Map<String, Map<String, Integer>> replacements() {
        return group.replacement().until().isAfter(cluster.now())
                ? group.replacement().pods()
                : Map.of();
    }

    private PodOnKind chooseAndAssume(@Nullable String vendor) {
        synchronized (pods) {
            pods.forget(review.uid());
            PodOnKind chosen = choose(vendor, index());
            if (!review.dryRun()) {
                pods.assume(chosen.facts().inQueue(group.queue()), cluster.now());
            }
            return chosen;
        }
    }

    private PodOnKind choose(@Nullable String vendor, GpuPodIndex others) {
        QueueSnapshot queues = cluster.queues();
        var closed = new ClosedNodes(cluster.nodeReservations(), queues, group, cluster.now());
        var estimator = new CapacityEstimator(others, queues, group, quotas, closed, own);
        var ranking = new GpuKindRanking(
                request,
                group,
                candidates.stream().collect(Collectors.toMap(pod -> pod.kind().name(), estimator::of)));
        List<PodOnKind> ofVendor =
                candidates.stream().filter(pod -> pod.vendor().equals(vendor)).toList();
        return candidates.stream()
                .filter(pod -> isAwaitedReplacement(pod, others) && estimator.quotaLeft(pod) > 0)
                .findFirst()
                .orElseGet(() -> {
                    if (group.mixesVendors()) {
                        return ranking.bestKind(candidates);
                    }
                    return ofVendor.isEmpty() ? ranking.bestKindOfBestVendor(candidates) : ranking.bestKind(ofVendor);
                });
    }

    /** Whether the scheduler has asked for more pods of this task and kind than the group has. */
    private boolean isAwaitedReplacement(PodOnKind pod, GpuPodIndex others) {
        String kind = pod.kind().name();
        int wanted = replacements().getOrDefault(own.role(), Map.of()).getOrDefault(kind, 0);
        return wanted > 0
                && wanted
                        > others.groupOf(own)
                                .filter(other -> other.role().equals(own.role())
                                        && other.kind().equals(kind))
                                .count();
    }
}

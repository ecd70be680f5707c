package io.merapi.scheduler.gpu;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GroupVendor;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.facts.PodFacts;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Keeps up to date the {@link GroupVendor} of each gang whose pods got their kinds of GPU from admission. */
record GroupVendorReconciler(ClusterCache cache) {

    /**
     * The vendor is that of the pods which have nodes. Before any has, it is the one that most pods have, counting
     * first those that cannot be replaced. While replacements are on their way, it is the one that they will have.
     */
    void reconcile(Gang gang) {
        if (!gang.pods().hasWaitingAnyGpuPods()) {
            return;
        }
        String vendor = held(gang, PodStage.WITH_ASSIGNMENT)
                .map(GroupVendor::of)
                .findFirst()
                .or(() -> Optional.of(gang.vendor().name())
                        .filter(present -> !present.isEmpty()
                                && !gang.expectedPods().outstanding().isEmpty()))
                .or(() -> commonest(held(gang, PodStage.UNPLACED)
                        .filter(pod -> !requireNonNull(pod.anyGpu()).replaceable())))
                .or(() -> commonest(held(gang, PodStage.UNPLACED)))
                .orElse("");
        cache.setVendor(gang, new GroupVendor(vendor));
    }

    /** The pods in these stages that are held to the gang's vendor. */
    static Stream<PodFacts> held(Gang gang, Set<PodStage> stages) {
        return gang.pods().stream(stages).map(PodInfo::facts).filter(pod -> GroupVendor.appliesTo(pod, gang));
    }

    private static Optional<String> commonest(Stream<PodFacts> pods) {
        return pods
                .collect(Collectors.groupingBy(GroupVendor::of, TreeMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey);
    }
}

package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.framework.EvictionProtections.Protection;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Pods that are evicted together or not at all: one extra pod, or a whole gang. */
final class VictimBundle {
    /**
     * How bad it is to evict a bundle. Any number of victims of a lower severity is better than one of a higher.
     *
     * @param overridesOwner whether it has a protection that does not hold; see {@link OwnerProtections}
     */
    record Severity(
            boolean overridesOwner,
            boolean whole,
            PreemptionReason reason,
            int distance,
            int queuePriority,
            int priority,
            int podPriority)
            implements Comparable<Severity> {
        private static final Comparator<Severity> ORDER = Comparator.comparing(Severity::overridesOwner)
                .thenComparing(Severity::whole)
                .thenComparing(Severity::reason)
                .thenComparingInt(Severity::distance)
                .thenComparingInt(Severity::queuePriority)
                .thenComparingInt(Severity::priority)
                .thenComparingInt(Severity::podPriority);

        @Override
        public int compareTo(Severity other) {
            return equals(other) ? 0 : ORDER.compare(this, other);
        }
    }

    static final Comparator<VictimBundle> CHEAPEST_FIRST = Comparator.<VictimBundle, Severity>comparing(
                    victimBundle -> victimBundle.severity)
            .thenComparingInt(victimBundle -> victimBundle.pods.size())
            .thenComparingDouble(victimBundle -> victimBundle.lostWork);

    final VictimCandidate candidate;
    final Gang gang;
    final List<PodInfo> pods;
    final Severity severity;

    /** The work that evicting it loses: how long each pod has run, weighted by its share of the cluster. */
    final double lostWork;

    /** The setting that protects it from eviction, if one does. */
    final @Nullable Protection protectedBy;

    VictimBundle(
            VictimCandidate candidate,
            List<PodInfo> pods,
            Severity severity,
            double lostWork,
            @Nullable Protection protectedBy) {
        this.candidate = candidate;
        this.gang = candidate.gang();
        this.pods = pods;
        this.severity = severity;
        this.lostWork = lostWork;
        this.protectedBy = protectedBy;
    }

    static Assignment assignmentOf(PodInfo pod) {
        return requireNonNull(pod.assignment());
    }

    ResourceVector request() {
        return pods.stream().map(pod -> assignmentOf(pod).request()).reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    boolean touches(TopologyDomain domain) {
        return domain.isWholeCluster()
                || pods.stream()
                        .anyMatch(pod -> domain.contains(assignmentOf(pod).node()));
    }
}

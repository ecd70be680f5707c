package io.merapi.scheduler.status;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;

/**
 * Records warning events on queues: for an exceeded capability, guarantees that cannot be kept, and a spec.deserved
 * that is unused.
 */
final class QueueWarningEvents {
    private final ClusterCache cache;

    // The queues that have been warned, so that each warning is given once.
    private final Set<ObjectRef> deservedUnused = new HashSet<>();
    private final Set<ObjectRef> overCapability = new HashSet<>();
    private Set<String> guaranteesExceedCluster = Set.of();

    QueueWarningEvents(ClusterCache cache) {
        this.cache = cache;
    }

    void report(List<QueueInfo> changed, CurrentCycle cycle) {
        warnOfGuarantees(cycle);
        for (QueueInfo queue : changed) {
            warnOfDeserved(queue, cycle);
            warnOfCapability(queue, cycle);
        }
    }

    /** A deserved that only repeats the guarantee, as Volcano demands, is not worth a warning. */
    private void warnOfDeserved(QueueInfo queue, CurrentCycle cycle) {
        boolean unused = !queue.spec().deserved().isEmpty()
                && !queue.spec().deserved().equals(queue.spec().guarantee())
                && !cache.config().usesDeservedFromSpec();
        if (!unused) {
            deservedUnused.remove(queue.facts().ref());
        } else if (deservedUnused.add(queue.facts().ref())) {
            cycle.add(
                    new Effect.RecordQueueWarning(
                            queue.facts().ref(),
                            "DeservedUnused",
                            "spec.deserved is unused, because the scheduler's configuration does not list the capacity plugin; shares go by spec.weight"));
        }
    }

    /** Warns once each time that the queue goes over its capability. */
    private void warnOfCapability(QueueInfo queue, CurrentCycle cycle) {
        OptionalInt over = queue.overCapability();
        if (over.isEmpty()) {
            overCapability.remove(queue.facts().ref());
        } else if (overCapability.add(queue.facts().ref())) {
            int resource = over.getAsInt();
            cycle.add(new Effect.RecordQueueWarning(
                    queue.facts().ref(),
                    "OverCapability",
                    "its pods use "
                            + cache.resources()
                                    .describe(resource, cache.queues().allocated(queue))
                            + ", more than its capability of "
                            + cache.resources()
                                    .describe(resource, queue.capability().getOrDefault(resource, 0L))
                            + "; it starts nothing until enough of them have ended"));
        }
    }

    private void warnOfGuarantees(CurrentCycle cycle) {
        List<QueueInfo> top = cache.queues().guaranteed().stream()
                .filter(queue -> queue.parent() == null)
                .toList();
        ResourceVector excess = top.stream()
                .map(QueueInfo::guarantee)
                .reduce(ResourceVector.NONE, ResourceVector::plus)
                .excessOver(cache.nodes().allocatable());
        Set<String> now = new HashSet<>();
        for (QueueInfo queue : top) {
            excess.positiveResources()
                    .filter(resource -> queue.guarantee().get(resource) > 0)
                    .findFirst()
                    .ifPresent(resource -> {
                        now.add(queue.name());
                        if (!guaranteesExceedCluster.contains(queue.name())) {
                            cycle.add(new Effect.RecordQueueWarning(
                                    queue.facts().ref(),
                                    "GuaranteesExceedCluster",
                                    "the queues together are guaranteed more "
                                            + cache.resources().name(resource) + " than the nodes in service have"));
                        }
                    });
        }
        guaranteesExceedCluster = now;
    }
}

package io.merapi.scheduler.status;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.QueueCache;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Writes each queue's status.allocated. It also warns of an exceeded capability, of guarantees that cannot be kept, and
 * of a spec.deserved that is unused.
 */
public final class QueueStatusUpdater {
    private static final Duration MIN_INTERVAL = Duration.ofSeconds(1);

    private final ClusterCache cache;
    private final Set<QueueInfo> due = new LinkedHashSet<>();
    private final Set<ObjectRef> deservedUnused = new HashSet<>();
    private final Set<ObjectRef> overCapability = new HashSet<>();
    private Set<String> guaranteesExceedCluster = Set.of();

    public QueueStatusUpdater(ClusterCache cache) {
        this.cache = cache;
    }

    public void report(CurrentCycle cycle) {
        QueueCache queues = cache.queues();
        List<QueueInfo> dirty = queues.takeDirty();
        if (!dirty.isEmpty()) {
            due.addAll(dirty);
            Optional.ofNullable(queues.named(Keys.ROOT_QUEUE)).ifPresent(due::add);
        }
        due.removeIf(queue -> !queue.equals(queues.named(queue.name())) || report(queue, cycle));
        warnOfGuarantees(cycle);
        for (QueueInfo queue : dirty) {
            warnOfDeserved(queue, cycle);
            warnOfCapability(queue, cycle);
        }
    }

    /** When the first write that had to wait can be sent. */
    public Optional<Instant> next() {
        return due.stream()
                .map(queue -> queue.statusWrites().nextWrite(MIN_INTERVAL))
                .min(Comparator.naturalOrder());
    }

    private boolean report(QueueInfo queue, CurrentCycle cycle) {
        Map<String, Long> allocated =
                new TreeMap<>(Map.of(Quantities.CPU, 0L, Quantities.MEMORY, 0L, Quantities.PODS, 0L));
        allocated.putAll(cache.resources().toMap(cache.queues().allocated(queue)));
        Map<String, Long> before = requireNonNullElse(queue.statusWrites().expected(), Map.of());
        if (allocated.equals(before)) {
            return true;
        }
        if (queue.statusWrites().nextWrite(MIN_INTERVAL).isAfter(cycle.now())) {
            return false;
        }
        var dropped = new TreeSet<>(before.keySet());
        dropped.addAll(queue.facts().allocated().keySet());
        dropped.removeAll(allocated.keySet());
        queue.statusWrites().sent(allocated, cycle.now());
        cycle.add(new Effect.UpdateQueueStatus(queue.facts().ref(), allocated, dropped));
        return true;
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

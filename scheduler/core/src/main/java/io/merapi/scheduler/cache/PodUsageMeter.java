package io.merapi.scheduler.cache;

import io.merapi.api.WireValues;
import io.merapi.api.usage.UsageKey;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.UsageRecordFacts;
import io.merapi.scheduler.resources.GpuAccountingRates;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import io.merapi.scheduler.usage.UsageHistory;
import io.merapi.scheduler.usage.UseRate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells the {@link UsageHistory} what the bound pods are charged, and what the watch shows of its records. It collects
 * the changes, and passes them on once a batch has been applied, when every pod has its node and its queue.
 */
final class PodUsageMeter {
    /** What the history has been told that a pod uses. */
    record Reading(UsageKey key, UseRate rate) {}

    private final UsageHistory history;
    private final List<PodInfo> changedPods = new ArrayList<>();
    private final Map<String, UsageRecordFacts> updatedRecords = new LinkedHashMap<>();
    private final Set<String> deletedRecords = new LinkedHashSet<>();

    PodUsageMeter(UsageHistory history) {
        this.history = history;
    }

    /** Cheap, since a trial calls it for each pod that it takes off a node. */
    void podChanged(PodInfo pod) {
        if (!pod.usageMayHaveChanged) {
            pod.usageMayHaveChanged = true;
            changedPods.add(pod);
        }
    }

    void recordUpdated(UsageRecordFacts facts) {
        updatedRecords.put(facts.ref().name(), facts);
    }

    void recordDeleted(String name) {
        updatedRecords.remove(name);
        deletedRecords.add(name);
    }

    /** After the {@code first} batch, the time that no scheduler has recorded is filled in from the pods. */
    void batchApplied(ClusterCache cache, boolean first) {
        if (!updatedRecords.isEmpty() || !deletedRecords.isEmpty()) {
            history.observe(deletedRecords, updatedRecords.values());
            updatedRecords.clear();
            deletedRecords.clear();
        }
        changedPods.forEach(this::update);
        changedPods.clear();
        if (first) {
            history.fillIn(cache.pods().all().stream()
                    .map(pod -> pastUse(pod, cache))
                    .filter(Objects::nonNull)
                    .toList());
        }
    }

    private void update(PodInfo pod) {
        pod.usageMayHaveChanged = false;
        Reading before = pod.usageReading;
        Reading after = read(pod);
        if (!Objects.equals(before, after)) {
            if (before != null) {
                history.changeRate(before.key(), before.rate(), -1);
            }
            if (after != null) {
                history.changeRate(after.key(), after.rate(), 1);
            }
            pod.usageReading = after;
        }
    }

    private static @Nullable Reading read(PodInfo pod) {
        Assignment assignment = pod.assignment;
        if (assignment == null || assignment.queue == null || pod.facts.node().isEmpty() || !canRun(pod, assignment)) {
            return null;
        }
        return reading(assignment.queue, assignment.user, assignment.request(), assignment.node());
    }

    /**
     * A tenant can create a pod with any nodeName and any requests. If it counted, a few seconds of a million GPUs would
     * put its queue last for months.
     */
    private static boolean canRun(PodInfo pod, Assignment assignment) {
        return pod.usageReading != null
                || pod.assumedAt != null
                || pod.facts.status() == PodFacts.Status.RUNNING
                || assignment.requestWithoutDevices().fitsIn(assignment.node().allocatable());
    }

    private static Reading reading(QueueInfo queue, String user, ResourceVector request, @Nullable NodeInfo node) {
        boolean gpus = request.get(ResourceIndex.ANY_GPU) > 0
                || (node != null && node.allocatable().get(ResourceIndex.ANY_GPU) > 0);
        return new Reading(
                new UsageKey(queue.name(), user), new UseRate(request, gpus ? 0 : request.get(ResourceIndex.CPU)));
    }

    private static UsageHistory.@Nullable PastUse pastUse(PodInfo pod, ClusterCache cache) {
        Instant now = cache.now();
        // A pod that is lost with its node was charged until its grace period ended. One that the scheduler did not
        // bind may never have fitted there.
        Instant finishedAt = pod.lost && !pod.facts.boundQueue().isEmpty()
                ? pod.facts.preemption().deletionDeadline()
                : pod.facts.preemption().finishedAt();
        Reading reading = finishedAt == null ? pod.usageReading : readFinished(pod, cache);
        Instant end = finishedAt == null || finishedAt.isAfter(now) ? now : finishedAt;
        return reading == null || !pod.boundAt().isBefore(end)
                ? null
                : new UsageHistory.PastUse(reading.key(), reading.rate(), pod.boundAt(), end);
    }

    /** A pod that has ended or is lost is charged no more, so this works out what it was charged. Its DRA devices are unknown. */
    private static @Nullable Reading readFinished(PodInfo pod, ClusterCache cache) {
        QueueInfo queue = pod.facts.boundQueue().isEmpty() && pod.gang != null
                ? pod.gang.queue
                : cache.queues().named(pod.facts.boundQueue());
        if (queue == null || !PodQueueCharges.mayCharge(pod, queue, cache.affinity())) {
            return null;
        }
        NodeInfo node = cache.nodes().find(pod.facts.node()).orElse(null);
        ResourceVector request = node == null
                ? new GpuAccountingRates(cache.resources(), List.of()).withDerived(pod.shape.request())
                : node.cards.charge(pod.shape.request(), AssignmentLedger.bookingOf(pod, node));
        return reading(queue, WireValues.textOr(pod.facts.boundUser(), pod.user()), request, node);
    }
}

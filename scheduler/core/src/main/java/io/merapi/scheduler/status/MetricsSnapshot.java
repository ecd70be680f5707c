package io.merapi.scheduler.status;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.fairshare.FairShares;
import io.merapi.scheduler.queueing.GangQueueingState;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The figures of the queues and jobs for the metrics endpoint. At most 500 jobs are listed, so that the number of
 * series stays bounded.
 */
public record MetricsSnapshot(List<QueueFigures> queues, List<JobFigures> jobs, int waitingJobs, VgpuFigures vgpus) {
    public static final int MAX_JOBS = 500;

    public record QueueFigures(
            String name,
            int weight,
            double share,
            boolean overused,
            Map<String, Long> allocated,
            Map<String, Long> request,
            Map<String, Long> deserved,
            Map<String, Long> capacity,
            Map<String, Long> realCapacity) {}

    public record JobFigures(
            String namespace,
            String name,
            String queue,
            Instant created,
            @Nullable Instant lastBoundAt,
            double share,
            int waitingPods) {}

    public static MetricsSnapshot of(ClusterCache cache, FairShares shares) {
        List<Gang> active = cache.gangs().all().stream()
                .filter(gang -> gang.facts() != null
                        && (GangQueueingState.of(gang).waitReason() != null
                                || !gang.used().isZero()))
                .toList();
        return new MetricsSnapshot(
                cache.queues().all().stream()
                        .map(queue -> figures(queue, cache, shares.deserved(queue)))
                        .toList(),
                active.stream()
                        .limit(MAX_JOBS)
                        .map(gang -> figures(gang, cache))
                        .toList(),
                (int) active.stream()
                        .filter(gang -> GangQueueingState.of(gang).waitReason() != null
                                && !gang.unassignedMinimum().isMet())
                        .count(),
                VgpuFigures.of(cache));
    }

    private static QueueFigures figures(QueueInfo queue, ClusterCache cache, ResourceVector deserved) {
        ResourceIndex resources = cache.resources();
        ResourceVector allocated = cache.queues().allocated(queue);
        ResourceVector othersGuaranteed = cache.queues().guaranteed().stream()
                .filter(other -> other.parent() == null && !queue.pathToRoot().contains(other))
                .map(QueueInfo::guarantee)
                .reduce(ResourceVector.NONE, ResourceVector::plus);
        ResourceVector realCapacity = queue.capped(cache.nodes().allocatable().excessOver(othersGuaranteed));
        return new QueueFigures(
                queue.name(),
                queue.spec().weight(),
                allocated.dominantShare(deserved, cache.resources()::countsForDominantShare),
                !deserved.isZero() && deserved.fitsIn(allocated),
                resources.toMap(allocated),
                resources.toMap(cache.nodes().leastCharge(cache.nodes().pools(), queue.requested())),
                resources.toMap(deserved),
                queue.spec().capability(),
                resources.toMap(realCapacity));
    }

    private static JobFigures figures(Gang gang, ClusterCache cache) {
        PodGroupFacts group = requireNonNull(gang.facts());
        return new JobFigures(
                gang.namespace(),
                gang.name(),
                group.spec().queue(),
                group.created(),
                gang.lifecycle().lastBoundAt(),
                cache.dominantShareOf(gang.used()),
                gang.pods().count(PodStage.UNPLACED));
    }
}

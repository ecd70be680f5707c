package io.merapi.scheduler.report;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.shares.Shares;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Figures for metrics. Only so many jobs are listed, so that the number of series stays bounded. */
public record Overview(List<QueueFigures> queues, List<JobFigures> jobs, int waitingJobs) {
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

    public static Overview of(Cluster cluster, Shares shares) {
        List<Gang> active = cluster.gangs().all().stream()
                .filter(gang -> gang.facts() != null
                        && (gang.progress().wait != null || !gang.used().isZero()))
                .toList();
        return new Overview(
                cluster.queues().all().stream()
                        .map(queue -> figures(queue, cluster, shares.deserved(queue)))
                        .toList(),
                active.stream()
                        .limit(MAX_JOBS)
                        .map(gang -> figures(gang, cluster))
                        .toList(),
                (int) active.stream()
                        .filter(gang ->
                                gang.progress().wait != null && !gang.unseated().isMet())
                        .count());
    }

    private static QueueFigures figures(QueueAccount queue, Cluster cluster, Amounts deserved) {
        ResourceIndex resources = cluster.resources();
        Amounts allocated = cluster.queues().allocated(queue);
        Amounts othersGuaranteed = cluster.queues().guaranteed().stream()
                .filter(other -> other.parent() == null && !queue.lineage().contains(other))
                .map(QueueAccount::guarantee)
                .reduce(Amounts.NONE, Amounts::plus);
        Amounts realCapacity = queue.capped(cluster.nodes().allocatable().beyond(othersGuaranteed));
        return new QueueFigures(
                queue.name(),
                queue.terms().weight(),
                allocated.dominantShare(deserved, cluster.resources()::isShared),
                !deserved.isZero() && deserved.fitsIn(allocated),
                resources.named(allocated),
                resources.named(cluster.nodes().leastCharge(cluster.nodes().pools(), queue.requested())),
                resources.named(deserved),
                queue.terms().capability(),
                resources.named(realCapacity));
    }

    private static JobFigures figures(Gang gang, Cluster cluster) {
        GroupFacts group = requireNonNull(gang.facts());
        return new JobFigures(
                gang.namespace(),
                gang.name(),
                group.terms().queue(),
                group.created(),
                gang.progress().lastBoundAt,
                cluster.shareOf(gang.used()),
                gang.roster().count(Stage.UNPLACED));
    }
}

package io.merapi.cli.dashboard;

import io.merapi.api.WireValues;
import io.merapi.api.nodereservation.NodeReservationPhase;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.nodes.NodeReservationSummary;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The reservations that the timeline shows, the earliest first, and those that have ended last. */
public record Reservations(List<OfNodes> nodes, List<OfGang> gangs) {
    /** A {@link NodeReservationSummary} that names only some of its nodes. */
    public record OfNodes(
            String name,
            String phase,
            String start,
            String end,
            List<String> queues,
            String nodes,
            List<String> problems) {}

    /** The scheduler's reservation for a starving gang. The job, which is given by its id, has the expected start. */
    public record OfGang(String job, String since, boolean suspended) {}

    static Reservations in(ClusterSnapshot cluster, List<JobSummary> jobs) {
        return new Reservations(
                NodeReservationSummary.includingEnded(cluster).stream()
                        .sorted(Comparator.comparing(each -> each.phase().equals(NodeReservationPhase.ENDED.wire())))
                        .map(each -> new OfNodes(
                                each.name(),
                                each.phase(),
                                each.start(),
                                each.end(),
                                each.queues(),
                                each.nodeNames(", ", NodeReservationSummary.FEW_NODES),
                                each.problems()))
                        .toList(),
                jobs.stream()
                        .filter(job -> job.ended().isEmpty())
                        .flatMap(job -> holdOf(job, cluster)
                                .filter(hold -> hold.cause() == HoldAnnotation.Cause.RESERVATION)
                                .map(hold ->
                                        new OfGang(job.id(), WireValues.formatTime(hold.since()), hold.suspended()))
                                .stream())
                        .sorted(Comparator.comparing(OfGang::since))
                        .toList());
    }

    private static Optional<HoldAnnotation> holdOf(JobSummary job, ClusterSnapshot cluster) {
        return cluster.find(PodGroup.class, StoredObject.key(job.namespace(), job.group()))
                .flatMap(cluster::factsOf)
                .map(facts ->
                        facts instanceof PodGroupFacts group ? group.status().hold() : null);
    }
}

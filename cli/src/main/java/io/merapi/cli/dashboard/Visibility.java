package io.merapi.cli.dashboard;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.api.batch.Job;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.apiserver.ClusterLister;
import java.util.List;

/**
 * What the user's rights let the page show. A panel says that the rest is hidden, where it would otherwise show no jobs
 * or free nodes.
 *
 * @param jobs "all" if every job that runs or waits is known, "none" if no job is, and otherwise "some"
 * @param namespace with "some" jobs, the namespace whose jobs are all known, or empty
 * @param nodeUsage "exact", "estimated" from PodGroups, or "hidden"
 * @param deviceUsage whether it is known which DRA devices are allocated
 */
public record Visibility(
        boolean queues,
        boolean nodes,
        boolean reservations,
        String jobs,
        String namespace,
        String nodeUsage,
        boolean deviceUsage) {

    static Visibility of(ClusterLister listing) {
        List<ClusterLister.KindListing> jobListings = listing.listings().stream()
                .filter(ofKind -> ofKind.kind() == PodGroup.class || ofKind.kind() == Job.class)
                .filter(ofKind -> !ofKind.resourceVersion().isEmpty())
                .toList();
        return new Visibility(
                listing.shows(Queue.class, ""),
                listing.shows(Node.class, ""),
                listing.shows(NodeReservation.class, ""),
                listing.shows(PodGroup.class, "") ? "all" : jobListings.isEmpty() ? "none" : "some",
                jobListings.stream()
                        .filter(ofKind -> ofKind.kind() == PodGroup.class)
                        .map(ClusterLister.KindListing::namespace)
                        .findFirst()
                        .orElse(""),
                listing.showsPodsOf("") ? "exact" : listing.showsGroupsWithoutPods() ? "estimated" : "hidden",
                listing.shows(ResourceClaim.class, ""));
    }
}

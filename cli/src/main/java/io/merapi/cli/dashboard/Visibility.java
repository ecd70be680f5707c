package io.merapi.cli.dashboard;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.api.batch.Job;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.apiserver.ClusterLister;

/**
 * What the user's rights let the page show. A panel says that the rest is hidden, where it would otherwise show no jobs
 * or free nodes.
 *
 * @param podGroups where the user may list them: in "all" namespaces, in one "namespace", or in "none"
 * @param vcjobs the same for vcjobs
 * @param namespace that one namespace, or empty
 * @param nodeUsage "exact", "estimated" from PodGroups, or "hidden"
 * @param deviceUsage whether it is known which DRA devices are allocated
 */
public record Visibility(
        boolean queues,
        boolean nodes,
        boolean reservations,
        String podGroups,
        String vcjobs,
        String namespace,
        String nodeUsage,
        boolean deviceUsage) {

    static Visibility of(ClusterLister listing) {
        String namespace = listing.listings().stream()
                .filter(ofKind ->
                        !ofKind.complete() && !ofKind.resourceVersion().isEmpty())
                .map(ClusterLister.KindListing::namespace)
                .findFirst()
                .orElse("");
        return new Visibility(
                listing.shows(Queue.class, ""),
                listing.shows(Node.class, ""),
                listing.shows(NodeReservation.class, ""),
                scope(listing, PodGroup.class, namespace),
                scope(listing, Job.class, namespace),
                namespace,
                listing.showsPodsOf("") ? "exact" : listing.showsGroupsWithoutPods() ? "estimated" : "hidden",
                listing.shows(ResourceClaim.class, ""));
    }

    private static String scope(ClusterLister listing, Class<? extends HasMetadata> kind, String namespace) {
        return listing.shows(kind, "") ? "all" : listing.shows(kind, namespace) ? "namespace" : "none";
    }
}

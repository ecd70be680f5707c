package io.merapi.simulation.placement;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.simulation.objects.AnyGpuRequest;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.GpuModel;
import io.merapi.simulation.objects.ObjectView;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The rules for a pod's GPU that sums of resources do not express. The check of each bind and the search for a gang's
 * placement both apply them.
 */
public final class GpuRules {
    public static final String SHARE_CARDS = "merapi.io/share-gpu-cards";

    private GpuRules() {}

    /**
     * Whether some choice of replicas by the kubelet would put more memory on one card than it has. The worst choice
     * gives all replicas of one card to the pods that booked the most.
     */
    public static boolean mayOverbookACard(Stream<CpusAndGpus> requestsOnNode) {
        return requestsOnNode
                        .map(CpusAndGpus::milliShared)
                        .sorted(Comparator.reverseOrder())
                        .limit(GpuModel.ARC.sharedBy)
                        .reduce(0, Integer::sum)
                > CpusAndGpus.ONE_GPU;
    }

    /** Whether the request's card has its memory free, whichever replicas the kubelet picks. */
    public static boolean hasCardMemory(PodPlacements placements, CpusAndGpus request, ObjectView node) {
        return request.replicas() == 0
                || !mayOverbookACard(Stream.concat(
                        Stream.of(request),
                        placements.placed().stream()
                                .filter(other -> other.node().equals(node.name()))
                                .map(PodPlacements.PlacedPod::request)));
    }

    /** The rule that the pod would break on the node because of the other pods of its group, if there is one. */
    public static Optional<String> violated(
            PodPlacements placements, ObjectView group, PodPlacements.UnplacedPod pod, ObjectView node) {
        if (keepsApart(group, pod.pod())
                && cardMates(placements, group, pod, node).anyMatch(peer -> keepsApart(group, peer))) {
            return Optional.of("the rule that two ranks do not share a card");
        }
        if (needsOneVendor(pod.pod())
                && placements
                        .podsOf(group)
                        .anyMatch(peer -> needsOneVendor(peer.pod())
                                && !peer.request().model().equals(pod.request().model()))) {
            return Optional.of("the rule that its group has one vendor");
        }
        return Optional.empty();
    }

    /**
     * Whether the rules certainly allow the pod on the node. A rank and a pod of its group that is no rank may share a
     * card, but only if the rank is placed first.
     */
    static boolean certainlyAllow(
            PodPlacements placements, ObjectView group, PodPlacements.UnplacedPod pod, ObjectView node) {
        return hasCardMemory(placements, pod.request(), node)
                && violated(placements, group, pod, node).isEmpty()
                && cardMates(placements, group, pod, node)
                        .noneMatch(peer -> keepsApart(group, pod.pod()) || keepsApart(group, peer));
    }

    /** The pods of the group that might get the same card as this pod, since any two replicas of a node may be one card. */
    private static Stream<JsonNode> cardMates(
            PodPlacements placements, ObjectView group, PodPlacements.UnplacedPod pod, ObjectView node) {
        return placements
                .podsOf(group)
                .filter(peer -> peer.node().equals(node.name())
                        && pod.request().replicas() > 0
                        && peer.request().replicas() > 0)
                .map(PodPlacements.PlacedPod::pod);
    }

    public static boolean needsOneVendor(JsonNode pod) {
        boolean outsideVcjob =
                !pod.at("/metadata/ownerReferences/0/kind").asText("Job").equals("Job");
        return AnyGpuRequest.isIn(pod) && (outsideVcjob || AnyGpuRequest.isInFrameworkJob(pod));
    }

    private static boolean keepsApart(ObjectView group, JsonNode pod) {
        return switch (group.annotation(SHARE_CARDS)) {
            case "true" -> false;
            case "false" -> true;
            default -> AnyGpuRequest.isInFrameworkJob(pod) || (group.minMember() > 1 && AnyGpuRequest.isIn(pod));
        };
    }
}

package io.merapi.simulation.placement;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.simulation.objects.ObjectView;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * DRA devices, counted from the raw pods. Every node can serve the same number of requests, whichever devices it has,
 * and the name of a ResourceClaimTemplate ends in the number of its requests.
 */
public final class DeviceRules {
    public static final String CLASS = "fpga";
    public static final String RESOURCE = "deviceclass/" + CLASS;
    public static final String TEMPLATE_PREFIX = "fpgas-";
    public static final int PER_NODE = 2;

    private DeviceRules() {}

    /** How many devices a pod or a pod template asks for. */
    public static int asked(JsonNode pod) {
        JsonNode claim = pod.path("spec").path("resourceClaims").path(0);
        return claim.isMissingNode()
                ? 0
                : Integer.parseInt(
                        claim.path("resourceClaimTemplateName").asText().substring(TEMPLATE_PREFIX.length()));
    }

    public static boolean fitsOnNode(PodPlacements placements, JsonNode pod, ObjectView node) {
        int asked = asked(pod);
        return asked == 0 || asked + sum(placements, other -> other.node().equals(node.name())) <= PER_NODE;
    }

    /** Whether the queue and its ancestors stay within their capability of devices, with more pods. */
    public static boolean withinCapability(PodPlacements placements, String queue, List<JsonNode> more) {
        return placements.queueAndAncestors(queue).stream()
                .filter(each -> each.spec().path("capability").hasNonNull(RESOURCE))
                .allMatch(each -> usedBy(placements, each)
                                + more.stream().mapToInt(DeviceRules::asked).sum()
                        <= each.spec().path("capability").path(RESOURCE).asInt());
    }

    /** Describes each queue whose status has another number of devices than its pods. */
    public static Stream<String> wrongAccounts(PodPlacements placements) {
        return placements.queues().values().stream()
                .filter(queue -> !queue.name().equals("root"))
                .flatMap(queue -> {
                    int used = usedBy(placements, queue);
                    int reported =
                            queue.status().path("allocated").path(RESOURCE).asInt();
                    return used == reported
                            ? Stream.empty()
                            : Stream.of("%s reports %d devices, and its pods have %d".formatted(queue, reported, used));
                });
    }

    private static int usedBy(PodPlacements placements, ObjectView queue) {
        return sum(
                placements,
                pod -> asked(pod.pod()) > 0
                        && placements.queueAndAncestors(pod.queue()).contains(queue));
    }

    private static int sum(PodPlacements placements, Predicate<PodPlacements.PlacedPod> which) {
        return placements.placed().stream()
                .filter(which)
                .mapToInt(pod -> asked(pod.pod()))
                .sum();
    }
}

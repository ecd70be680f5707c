package io.merapi.simulation.placement;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Checks a pod's node against its selectors, affinities and topology, in the forms that the generated workloads and the
 * controller write.
 */
public final class PlacementConstraints {
    private PlacementConstraints() {}

    /** The constraint that forbids the node, if one does. */
    public static Optional<String> violated(PodPlacements placements, ObjectView group, JsonNode pod, ObjectView node) {
        // Only a pinned pod has a toleration, which lets it past a cordon.
        boolean open = pod.path("spec").has("tolerations") ? !node.isUnreachable() : node.isSchedulable();
        if (!open || !selects(pod, node)) {
            return Optional.of("its node's state or labels");
        }
        if (placements.placed().stream()
                .anyMatch(other -> other.node().equals(node.name())
                        && (matches(pod, "podAntiAffinity", other.pod())
                                || matches(other.pod(), "podAntiAffinity", pod)))) {
            return Optional.of("an anti-affinity");
        }
        if (group.annotation("merapi.io/single-node").equals("true")
                && anyDiffers(placements.podsOf(group).map(PodPlacements.PlacedPod::node), node.name())) {
            return Optional.of("single-node");
        }
        if (group.spec().at("/networkTopology/mode").asText().equals("hard")
                && anyDiffers(
                        placements.podsOf(group).map(peer -> placements.rack(peer.node())),
                        placements.rack(node.name()))) {
            return Optional.of("its network topology");
        }
        return Optional.empty();
    }

    /**
     * Whether the pod's affinity certainly holds. It always selects the pod's own label, so the first pod may go
     * anywhere.
     */
    static boolean satisfiesPodAffinity(PodPlacements placements, JsonNode pod, ObjectView node) {
        return !anyDiffers(
                placements.placed().stream()
                        .filter(other -> matches(pod, "podAffinity", other.pod()))
                        .map(other -> placements.rack(other.node())),
                placements.rack(node.name()));
    }

    private static boolean anyDiffers(Stream<String> places, String place) {
        return places.anyMatch(other -> !other.equals(place));
    }

    public static boolean selects(JsonNode pod, ObjectView node) {
        JsonNode spec = pod.path("spec");
        JsonNode term = required(pod, "nodeAffinity").path("nodeSelectorTerms").path(0);
        return spec.path("nodeName").asText(node.name()).equals(node.name())
                && hasLabels(node.json(), spec.path("nodeSelector"))
                && term.path("matchFields").valueStream().allMatch(rule -> allows(rule, node.name()))
                && term.path("matchExpressions")
                        .valueStream()
                        .allMatch(
                                rule -> allows(rule, node.label(rule.path("key").asText())));
    }

    private static boolean allows(JsonNode rule, String value) {
        return rule.path("values").valueStream().anyMatch(each -> each.asText().equals(value));
    }

    private static boolean matches(JsonNode pod, String affinityType, JsonNode other) {
        JsonNode terms = required(pod, affinityType);
        return !terms.isEmpty() && hasLabels(other, terms.at("/0/labelSelector/matchLabels"));
    }

    private static JsonNode required(JsonNode pod, String affinityType) {
        return pod.path("spec").path("affinity").path(affinityType).path(ManifestFactory.REQUIRED);
    }

    private static boolean hasLabels(JsonNode object, JsonNode wanted) {
        return wanted.propertyStream()
                .allMatch(label -> label.getValue()
                        .equals(object.path("metadata").path("labels").path(label.getKey())));
    }
}

package io.merapi.controller.core.autogroup;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.CustomResource;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.controller.core.facts.PropagatedMetadata;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The fields that the controller needs of another scheduler's PodGroup; see {@link ForeignPodGroupKinds}.
 *
 * @param queue empty if it names none
 * @param annotations those that its copy inherits
 */
public record ForeignPodGroupFacts(
        ObjectRef ref,
        String apiVersion,
        int minMember,
        Map<String, Quantity> minResources,
        String queue,
        @Nullable String priorityClassName,
        Map<String, String> annotations) {
    public static ForeignPodGroupFacts of(CustomResource<ForeignPodGroupKinds.ForeignPodGroupSpec, ?> group) {
        ForeignPodGroupKinds.ForeignPodGroupSpec foreignPodGroupSpec = requireNonNullElse(
                group.getSpec(), new ForeignPodGroupKinds.ForeignPodGroupSpec(0, Map.of(), null, null));
        Map<String, String> annotations =
                WireValues.mapOrEmpty(group.getMetadata().getAnnotations());
        return new ForeignPodGroupFacts(
                ObjectRef.of(group.getMetadata()),
                group.getApiVersion(),
                Math.max(1, foreignPodGroupSpec.minMember()),
                foreignPodGroupSpec.minResources(),
                WireValues.textOr(foreignPodGroupSpec.queue(), annotations.getOrDefault(Keys.QUEUE_CHOICE, "")),
                foreignPodGroupSpec.priorityClassName(),
                PropagatedMetadata.inheritedAnnotations(annotations));
    }
}

package io.merapi.controller.core.autogroup;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.CustomResource;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.controller.core.facts.SchedulingMetadata;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is kept of one of the {@link ForeignPodGroupKinds}.
 *
 * @param queue empty when it chooses none
 * @param annotations those that its mirror inherits
 */
public record ForeignPodGroupFacts(
        ObjectRef ref,
        String apiVersion,
        int minMember,
        Map<String, Quantity> minResources,
        String queue,
        @Nullable String priorityClassName,
        Map<String, String> annotations) {
    public static ForeignPodGroupFacts of(CustomResource<ForeignPodGroupKinds.Spec, ?> group) {
        ForeignPodGroupKinds.Spec spec =
                requireNonNullElse(group.getSpec(), new ForeignPodGroupKinds.Spec(0, Map.of(), null, null));
        Map<String, String> annotations =
                WireValues.mapOrEmpty(group.getMetadata().getAnnotations());
        return new ForeignPodGroupFacts(
                ObjectRef.of(group.getMetadata()),
                group.getApiVersion(),
                Math.max(1, spec.minMember()),
                spec.minResources(),
                WireValues.textOr(spec.queue(), annotations.getOrDefault(Keys.QUEUE_CHOICE, "")),
                spec.priorityClassName(),
                SchedulingMetadata.inheritedAnnotations(annotations));
    }
}

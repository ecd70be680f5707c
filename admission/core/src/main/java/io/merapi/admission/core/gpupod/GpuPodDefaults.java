package io.merapi.admission.core.gpupod;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.nodes.GpuAndFitRules;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuPodTemplate;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.GpuRequestAnnotation;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Rewrites a new pod that names our scheduler and asks for merapi.io/gpu, as the job controller does for a vcjob. A
 * pod's resources cannot change, so its kind of GPU must be chosen now.
 */
public final class GpuPodDefaults {
    private static final FieldPath LABELS = FieldPath.METADATA.at("labels");

    private GpuPodDefaults() {}

    /** The test that the webhook's match conditions make. Any other pod is admitted unchanged. */
    public static boolean appliesTo(JsonNode pod, Collection<String> schedulerNames) {
        if (!schedulerNames.contains(pod.at("/spec/schedulerName").asText())) {
            return false;
        }
        try {
            return GpuPodTemplate.of(pod).isPresent();
        } catch (IllegalArgumentException invalid) {
            return true;
        }
    }

    public static AdmissionResponse apply(
            AdmissionRequest review, Collection<String> schedulerNames, GpuPodReader cluster) {
        var result = new ValidationResult();
        var patch = new JsonPatchBuilder(review.object());
        if (review.operation() == Operation.CREATE && appliesTo(review.object(), schedulerNames)) {
            try {
                withoutRepeatedRequest(review.object())
                        .or(() -> rewritten(review, cluster, result))
                        .ifPresent(pod -> {
                            Stream.of(LABELS, FieldPath.ANNOTATIONS)
                                    .forEach(field -> patch.set(field, field.valueIn(pod)));
                            pod.path("spec").forEachEntry((field, value) -> patch.set(FieldPath.SPEC.at(field), value));
                        });
            } catch (IllegalArgumentException | UnsupportedOperationException malformed) {
                result.deny(FieldPath.SPEC, MessageText.reason(malformed));
            }
        }
        return new AdmissionResponse(result, patch.operations());
    }

    /** Empty unless the pod has been rewritten already, and another webhook has then added its request again. */
    private static Optional<ObjectNode> withoutRepeatedRequest(ObjectNode pod) {
        GpuRequestAnnotation done = GpuRequestAnnotation.of(Map.of(
                Keys.GPU_REQUEST,
                FieldPath.ANNOTATIONS.key(Keys.GPU_REQUEST).valueIn(pod).asText()));
        if (done == null || !LABELS.valueIn(pod).has(Keys.GPU_KIND)) {
            return Optional.empty();
        }
        ObjectNode cleaned = pod.deepCopy();
        cleaned.at("/spec/containers")
                .valueStream()
                .map(container -> container.path("resources"))
                .filter(resources -> resources.path("limits").has(done.resource()))
                .flatMap(JsonNode::valueStream)
                .filter(JsonNode::isObject)
                .forEach(amounts -> ((ObjectNode) amounts).remove(List.of(Keys.ANY_GPU, Keys.GPU_MEMORY)));
        return Optional.of(cleaned).filter(changed -> !changed.equals(pod));
    }

    private static Optional<ObjectNode> rewritten(
            AdmissionRequest review, GpuPodReader cluster, ValidationResult result) {
        GpuPodTemplate template = GpuPodTemplate.of(review.object()).orElseThrow();
        GpuRequest request = withinKindLabel(template.request(), review.object());
        NodeInventory watched = cluster.inventory();
        NodeInventory inventory =
                request.eligibleKinds(watched.gpuKinds()).isEmpty() ? cluster.freshInventory() : watched;
        GpuAndFitRules.warnOfMistakes(FieldPath.ROOT, template, inventory, result);
        List<PodOnKind> candidates = request.eligibleKinds(inventory.gpuKinds()).stream()
                .map(kind -> PodOnKind.of(review, template, request, kind))
                .toList();
        if (candidates.isEmpty()) {
            result.deny("the pod can have no GPU: " + request.explainNoEligibleKind(inventory.gpuKinds()));
            return Optional.empty();
        }
        // With one kind in the cluster there is nothing to choose, so no pods need be watched.
        Optional<PodOnKind> chosen = inventory.gpuKinds().size() == 1
                ? Optional.of(candidates.getFirst())
                : new GpuKindSelector(review, request, candidates, inventory, cluster).select(result);
        return chosen.map(PodOnKind::manifest);
    }

    /** A pod that already has the label of a kind keeps it, because its owner may select its pods by that label. */
    private static GpuRequest withinKindLabel(GpuRequest request, JsonNode pod) {
        String kind = LABELS.key(Keys.GPU_KIND).valueIn(pod).asText("");
        return kind.isEmpty()
                ? request
                : new GpuRequest(request.count(), request.memory(), List.of(kind), request.imagesFor());
    }
}

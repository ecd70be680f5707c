package io.merapi.admission.core.gpupod;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuPodTemplate;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.GpuRequestAnnotation;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.pod.PartialPod;

/** A new pod as it would be with one kind of GPU. */
record PodOnKind(ResolvedGpuKind kind, ObjectNode manifest, GpuPodFacts facts, NodeConstraints constraints) {

    /** Throws {@link IllegalArgumentException} or {@link UnsupportedOperationException} if the pod is malformed. */
    static PodOnKind of(AdmissionRequest review, GpuPodTemplate template, GpuRequest request, ResolvedGpuKind kind) {
        ObjectNode manifest = template.forKind(kind);
        JsonNode selector = review.object().at("/spec/nodeSelector");
        var annotation = new GpuRequestAnnotation(
                review.uid(),
                request,
                kind.spec().vendor(),
                kind.spec().resourceName(),
                request.hostMemory(kind.spec()),
                kind.spec().nodeSelector().keySet().stream()
                        .filter(key -> !selector.has(key))
                        .sorted()
                        .toList(),
                kind.spec().tolerations());
        manifest.withObject("/metadata/annotations").put(Keys.GPU_REQUEST, annotation.toAnnotation());
        PartialPod pod = parse(manifest, review.namespace());
        Affinity affinity = pod.spec().affinity();
        return new PodOnKind(
                kind,
                manifest,
                GpuPodFacts.of(pod),
                NodeConstraints.of(
                        pod.spec().nodeSelector(),
                        affinity == null ? null : affinity.getNodeAffinity(),
                        pod.spec().tolerations()));
    }

    private static PartialPod parse(ObjectNode manifest, String namespace) {
        JsonNode json = Json.dropNulls(manifest.deepCopy());
        var pod = new Pod();
        pod.setMetadata(Json.MAPPER.convertValue(json.get("metadata"), ObjectMeta.class));
        pod.getMetadata().setNamespace(namespace);
        pod.setSpec(Json.MAPPER.convertValue(json.get("spec"), PodSpec.class));
        return PartialPod.of(pod);
    }

    PartialPod parsed(String namespace) {
        return parse(manifest, namespace);
    }

    String vendor() {
        return kind.spec().vendor();
    }
}

package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.GpuRequestAnnotation;
import io.merapi.api.resources.Quantities;
import io.merapi.controller.core.autogroup.AutoGroupPlanner;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A pod outside a vcjob that asked for merapi.io/gpu, and that admission has rewritten for one kind. A snapshot has no
 * pod templates, so this is how a simulation learns what the pod's owner would submit in its place.
 */
public final class AdmittedGpuPod {
    private static final List<String> RESOURCE_LISTS = List.of("limits", "requests");

    private final StoredObject pod;
    private final GpuRequestAnnotation annotation;
    private final int container;

    private AdmittedGpuPod(StoredObject pod, GpuRequestAnnotation annotation, int container) {
        this.pod = pod;
        this.annotation = annotation;
        this.container = container;
    }

    /** Empty for any other pod. */
    public static Optional<AdmittedGpuPod> of(StoredObject pod) {
        GpuRequestAnnotation annotation =
                GpuRequestAnnotation.of(Map.of(Keys.GPU_REQUEST, pod.annotation(Keys.GPU_REQUEST)));
        JsonNode containers = pod.spec().path("containers");
        return annotation == null
                ? Optional.empty()
                : IntStream.range(0, containers.size())
                        .filter(position -> containers
                                .path(position)
                                .at("/resources/limits")
                                .has(annotation.resource()))
                        .mapToObj(position -> new AdmittedGpuPod(pod, annotation, position))
                        .findFirst();
    }

    public GpuRequest request() {
        return annotation.request();
    }

    public String containerName() {
        return pod.spec().path("containers").path(container).path("name").asText();
    }

    /** A new pod like this one was before admission, that asks for this much GPU memory. With 0 it does not say. */
    public ObjectNode asSubmitted(long memory) {
        ObjectNode manifest = WorkloadControllerStub.unboundCopy(pod);
        manifest.withObject("/metadata/labels").remove(Keys.GPU_KIND);
        ObjectNode annotations = manifest.withObject("/metadata/annotations");
        annotations.remove(List.of(Keys.GPU_REQUEST, Keys.GPU_KIND_REVISION));
        if (pod.annotation(Keys.GROUP_NAME).equals(AutoGroupPlanner.groupName(pod.uid()))) {
            // The PodGroup of a pod without an owner goes with that pod.
            annotations.remove(Keys.GROUP_NAME);
        }
        if (!request().kinds().isEmpty()) {
            annotations.put(Keys.GPU_KINDS, String.join(",", request().kinds()));
        }
        ObjectNode spec = manifest.withObjectProperty("spec");
        spec.withObjectProperty("nodeSelector").remove(annotation.addedNodeSelector());
        List<JsonNode> tolerations = annotation.addedTolerations().stream()
                .map(Json.MAPPER::<JsonNode>valueToTree)
                .toList();
        spec.withArrayProperty("tolerations").removeIf(tolerations::contains);
        JsonNode resources = spec.path("containers").path(container).path("resources");
        for (String list : RESOURCE_LISTS) {
            Stream.of(resources, spec.path("resources")).forEach(each -> removeAddedMemory(each.path(list)));
            if (resources.path(list) instanceof ObjectNode amounts) {
                amounts.remove(annotation.resource());
            }
        }
        ObjectNode limits = ((ObjectNode) resources).withObjectProperty("limits");
        limits.put(Keys.ANY_GPU, Integer.toString(request().count()));
        if (memory > 0) {
            limits.put(Keys.GPU_MEMORY, Long.toString(memory));
        }
        return manifest;
    }

    private void removeAddedMemory(JsonNode list) {
        if (list instanceof ObjectNode amounts && amounts.has(Quantities.MEMORY)) {
            long bytes = Quantities.amount(
                    Quantities.MEMORY,
                    new Quantity(amounts.path(Quantities.MEMORY).asText()));
            amounts.put(Quantities.MEMORY, Long.toString(Math.max(0, bytes - annotation.addedMemory())));
        }
    }
}

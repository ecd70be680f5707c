package io.merapi.api.gpu;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Toleration;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialPodMetadata;
import io.merapi.api.resources.Quantities;
import io.merapi.api.vgpu.VgpuResources;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The value of the annotation merapi.io/gpu-request, on a pod outside a vcjob that admission has given a kind of GPU.
 * It holds what the pod asked for and what the kind added, so that the scheduler can tell how the pod would look with
 * another kind.
 *
 * @param review the UID of the admission review. A pod has no UID yet during its review, so admission recognises it by
 *     this when its watch shows it
 * @param resource the vendor's resource that replaced merapi.io/gpu
 * @param addedMemory the bytes of unified memory that were added to the pod's memory
 * @param addedNodeSelector the keys that were added to its node selector
 */
@JsonInclude(JsonInclude.Include.NON_DEFAULT)
public record GpuRequestAnnotation(
        String review,
        GpuRequest request,
        String vendor,
        String resource,
        long addedMemory,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> addedNodeSelector,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Toleration> addedTolerations) {

    public GpuRequestAnnotation {
        review = WireValues.textOr(review, "");
        vendor = WireValues.textOr(vendor, "");
        resource = WireValues.textOr(resource, "");
        addedMemory = Math.max(0, addedMemory);
        addedNodeSelector = WireValues.listOrEmpty(addedNodeSelector);
        addedTolerations = WireValues.listOrEmpty(addedTolerations);
    }

    /** Null if the pod has no such annotation or it is malformed. The pod then simply keeps its kind. */
    public static @Nullable GpuRequestAnnotation of(Map<String, String> annotations) {
        String text = annotations.get(Keys.GPU_REQUEST);
        if (text == null
                || !(Json.parseAnnotation(text) instanceof ObjectNode tree)
                || !tree.path("request").isObject()) {
            return null;
        }
        try {
            GpuRequestAnnotation parsed = Json.MAPPER.treeToValue(Json.dropNulls(tree), GpuRequestAnnotation.class);
            return parsed.request.count() > 0 && parsed.request.memory() >= 0 ? parsed : null;
        } catch (JsonProcessingException e) {
            return null;
        }
    }

    public String toAnnotation() {
        return Json.text(this);
    }

    /** Takes what the kind added off a pod's requests or limits. */
    public Map<String, Long> withoutKind(Map<String, Long> amounts) {
        var rest = new HashMap<>(amounts);
        rest.computeIfPresent(resource, (_, units) -> units > request.count() ? units - request.count() : null);
        rest.computeIfPresent(Quantities.MEMORY, (_, bytes) -> bytes > addedMemory ? bytes - addedMemory : null);
        if (resource.equals(VgpuResources.DEFAULT.number())) {
            rest.remove(VgpuResources.DEFAULT.percentage());
        }
        return Map.copyOf(rest);
    }

    /**
     * Whether a pod may have another vendor's GPU than the rest of its group. The pods of a DaemonSet always may,
     * because each is meant for one node.
     */
    public static boolean mayMixVendors(PartialPodMetadata pod) {
        return GpuVendorRule.allowsMix(pod.annotations()::get)
                || pod.controller()
                        .filter(owner -> "DaemonSet".equals(owner.getKind()))
                        .isPresent();
    }
}

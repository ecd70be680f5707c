package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Toleration;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.resources.PodResources;
import io.merapi.api.resources.Quantities;
import io.merapi.api.resources.QuotaScopes;
import io.merapi.api.vgpu.VgpuTemplate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The value of the annotation merapi.io/task-shapes: enough about a group's future pods to tell which nodes could take
 * them.
 *
 * @param later the tasks that wait for others, each with its minimum as its replicas. They are listed only for a job
 *     with a {@link GpuVendorRule}, whose first tasks must get a vendor that suits these too
 */
public record TaskShapes(
        List<TaskShape> tasks,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<TaskShape> later) {
    /** An object's annotations may total 256 KiB; a larger summary than this is left out. */
    public static final int MAX_LENGTH = 64 * 1024;

    /** Ten times the limit for a job. It bounds memory, because the scheduler keeps state for each pod listed here. */
    private static final int MAX_PODS = 1_000_000;

    public TaskShapes {
        tasks = WireValues.listOrEmpty(tasks);
        later = WireValues.listOrEmpty(later);
    }

    /**
     * One task. Its pods will have the first of the {@code alternatives}.
     *
     * @param priority the pods' volcano.sh/task-priority, which overrides their PriorityClass
     * @param images the images of the containers and init containers
     * @param gpu the GPUs that each pod also requests, if the scheduler is to choose their GpuKind
     * @param gpuKind the GpuKind that pods are restricted to if they request a vendor's resource
     */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record TaskShape(
            String name,
            int replicas,
            @Nullable String priorityClassName,
            @Nullable Integer priority,
            List<PodRequirements> alternatives,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> images,
            @Nullable GpuRequest gpu,
            @Nullable String gpuKind) {
        public TaskShape {
            name = WireValues.textOr(name, "");
            alternatives = WireValues.listOrEmpty(alternatives);
            images = WireValues.listOrEmpty(images);
        }

        public TaskShape(
                String name,
                int replicas,
                @Nullable String priorityClassName,
                @Nullable Integer priority,
                List<PodRequirements> alternatives) {
            this(name, replicas, priorityClassName, priority, alternatives, List.of(), null, null);
        }

        public TaskShape withReplicas(int pods) {
            return new TaskShape(name, pods, priorityClassName, priority, alternatives, images, gpu, gpuKind);
        }
    }

    /**
     * A pod's requests and node constraints. The limits and {@link QuotaScopes#of scopes} matter only to a
     * ResourceQuota.
     */
    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record PodRequirements(
            Map<String, Quantity> requests,
            Map<String, String> nodeSelector,
            @Nullable NodeAffinity nodeAffinity,
            List<Toleration> tolerations,
            Map<String, Quantity> limits,
            List<String> quotaScopes,
            @Nullable VgpuTemplate vgpu,
            List<PodResourceClaim> resourceClaims) {
        public PodRequirements {
            requests = WireValues.mapOrEmpty(requests);
            nodeSelector = WireValues.mapOrEmpty(nodeSelector);
            tolerations = WireValues.listOrEmpty(tolerations);
            limits = WireValues.mapOrEmpty(limits);
            quotaScopes = WireValues.listOrEmpty(quotaScopes);
            resourceClaims = WireValues.listOrEmpty(resourceClaims);
        }

        /** {@code metadata} is the template's. */
        public static PodRequirements of(PodSpec pod, JsonNode metadata) {
            return new PodRequirements(
                    Quantities.quantities(PodResources.requests(pod)),
                    pod.getNodeSelector(),
                    pod.getAffinity() == null ? null : pod.getAffinity().getNodeAffinity(),
                    pod.getTolerations(),
                    Quantities.quantities(PodResources.limits(pod)),
                    QuotaScopes.of(pod),
                    VgpuTemplate.of(pod, metadata),
                    pod.getResourceClaims());
        }
    }

    /** Empty when the summary is too long to store. */
    public Optional<String> toAnnotation() {
        return Optional.of(Json.text(this)).filter(text -> text.length() <= MAX_LENGTH);
    }

    /**
     * Empty if the annotation is absent or malformed. That is safe, because the real pods give the same information
     * later.
     */
    public static Optional<TaskShapes> fromAnnotation(@Nullable String text) {
        if (text == null || text.length() > MAX_LENGTH || !(Json.parseAnnotation(text) instanceof ObjectNode tree)) {
            return Optional.empty();
        }
        try {
            return Optional.of(Json.MAPPER.treeToValue(Json.dropNulls(tree), TaskShapes.class))
                    .filter(summary -> summary.pods() <= MAX_PODS);
        } catch (JsonProcessingException e) {
            return Optional.empty();
        }
    }

    private long pods() {
        return Stream.concat(tasks.stream(), later.stream())
                .mapToLong(task -> Math.max(0, task.replicas()))
                .sum();
    }
}

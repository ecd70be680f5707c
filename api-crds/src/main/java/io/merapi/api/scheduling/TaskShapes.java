package io.merapi.api.scheduling;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Toleration;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.resources.PodResources;
import io.merapi.api.resources.Quantities;
import io.merapi.api.resources.QuotaScopes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The value of the annotation merapi.io/task-shapes: enough about a group's future pods to tell which nodes could take them.
 */
public record TaskShapes(List<TaskShape> tasks) {
    /** An object's annotations may total 256 KiB; a larger summary than this is left out. */
    public static final int MAX_LENGTH = 64 * 1024;

    /** Ten times what a job may have. The scheduler spends memory on each pod that a summary claims. */
    private static final int MAX_PODS = 1_000_000;

    public TaskShapes {
        tasks = WireValues.listOrEmpty(tasks);
    }

    /**
     * A task whose pods will look like the first of the alternatives.
     *
     * @param priority the pods' volcano.sh/task-priority, which outranks their class
     * @param images those of the containers and init containers
     * @param gpu what each pod asks on top of that, if the scheduler is to choose its kind
     * @param gpuKind the kind that pods which ask by a vendor's name keep to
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
    }

    /** The limits and {@link QuotaScopes#of the scopes} matter only to a ResourceQuota. */
    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record PodRequirements(
            Map<String, Quantity> requests,
            Map<String, String> nodeSelector,
            @Nullable NodeAffinity nodeAffinity,
            List<Toleration> tolerations,
            Map<String, Quantity> limits,
            List<String> quotaScopes) {
        public PodRequirements {
            requests = WireValues.mapOrEmpty(requests);
            nodeSelector = WireValues.mapOrEmpty(nodeSelector);
            tolerations = WireValues.listOrEmpty(tolerations);
            limits = WireValues.mapOrEmpty(limits);
            quotaScopes = WireValues.listOrEmpty(quotaScopes);
        }

        public static PodRequirements of(PodSpec pod) {
            return new PodRequirements(
                    Quantities.quantities(PodResources.requests(pod)),
                    pod.getNodeSelector(),
                    pod.getAffinity() == null ? null : pod.getAffinity().getNodeAffinity(),
                    pod.getTolerations(),
                    Quantities.quantities(PodResources.limits(pod)),
                    QuotaScopes.of(pod));
        }
    }

    /** Empty when the summary is too long to store. */
    public Optional<String> toAnnotation() {
        return Optional.of(Json.text(this)).filter(text -> text.length() <= MAX_LENGTH);
    }

    /** Empty when the annotation is absent or is not a summary: it is only a hint, and the pods will tell. */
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
        return tasks.stream().mapToLong(task -> Math.max(0, task.replicas())).sum();
    }
}

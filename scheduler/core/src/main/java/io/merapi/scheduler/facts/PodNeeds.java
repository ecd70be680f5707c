package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.Keys;
import io.merapi.api.PodResources;
import io.merapi.api.Quantities;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.GpuModel;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.placement.Constraints;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.scheduler.resources.Amounts;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a pod needs of a node, whatever else runs there.
 *
 * @param unsupported what the pod asks for that cannot be honoured, so that it must wait rather than be bound wrongly
 */
public record PodNeeds(
        Map<String, Long> requests,
        Constraints constraints,
        Hardware hardware,
        @Nullable String unsupported) {
    static PodNeeds ofUnbound(PodSpec pod, String gpuKind) {
        PodNeeds needs = of(() -> PodResources.requests(pod), constraints(pod));
        for (String resource : needs.requests.keySet()) {
            if (Quantities.countsGpus(resource) || resource.equals(Keys.GPU_MEMORY)) {
                return new PodNeeds(
                        Map.of(),
                        needs.constraints,
                        Hardware.ANY,
                        "a request for " + Keys.ANY_GPU + " or one of its kinds outside the task of a vcjob");
            }
        }
        return needs.ofKind(gpuKind);
    }

    PodNeeds ofKind(String gpuKind) {
        return gpuKind.isEmpty() ? this : with(new Hardware(gpuKind, List.of()));
    }

    private PodNeeds with(Hardware other) {
        return new PodNeeds(requests, constraints, other, unsupported);
    }

    public PodNeeds on(List<String> architectures) {
        return architectures.equals(hardware.architectures())
                ? this
                : with(new Hardware(hardware.gpuKind(), architectures));
    }

    /** What the pod that the controller makes for that kind will need. */
    public PodNeeds withGpus(GpuRequest request, GpuModel model) {
        GpuKindSpec kind = model.spec();
        var more = new HashMap<>(requests);
        more.merge(kind.resourceName(), (long) request.count(), Amounts::sum);
        more.merge(Quantities.MEMORY, request.hostMemory(kind), Amounts::sum);
        return new PodNeeds(
                Measures.requested(more),
                constraints.and(kind.nodeSelector(), kind.tolerations()),
                new Hardware(model.name(), hardware.architectures()),
                unsupported);
    }

    /**
     * Of a bound pod, mostly only the room that it takes still matters.
     *
     * @param withConstraints whether they are needed too, to tell where the further pods of its group will go
     */
    static PodNeeds ofBound(Pod pod, boolean withConstraints) {
        return of(() -> PodResources.requests(pod), withConstraints ? constraints(pod.getSpec()) : Constraints.NONE);
    }

    private static Constraints constraints(PodSpec pod) {
        Affinity affinity = requireNonNullElse(pod.getAffinity(), new Affinity());
        return Constraints.of(pod.getNodeSelector(), affinity.getNodeAffinity(), pod.getTolerations());
    }

    static PodNeeds of(TaskShapes.Alternative pod) {
        return of(
                () -> Measures.saturated(pod.requests()),
                Constraints.of(pod.nodeSelector(), pod.nodeAffinity(), pod.tolerations()));
    }

    private static PodNeeds of(Supplier<Map<String, Long>> requests, Constraints constraints) {
        try {
            return new PodNeeds(Measures.requested(requests.get()), constraints, Hardware.ANY, null);
        } catch (IllegalArgumentException e) {
            return new PodNeeds(
                    Map.of(), constraints, Hardware.ANY, "requests that cannot be counted (" + e.getMessage() + ")");
        }
    }
}

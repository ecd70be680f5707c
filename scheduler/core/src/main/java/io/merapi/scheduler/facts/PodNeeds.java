package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.PodResources;
import io.merapi.api.Wire;
import io.merapi.api.scheduling.TaskShapes;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that placement depends on in a pod.
 *
 * @param unsupported what the pod asks for that cannot be honoured, so that it must wait rather than be bound wrongly
 */
public record PodNeeds(
        Map<String, Long> requests,
        Constraints constraints,
        @Nullable String unsupported) {
    static PodNeeds ofUnbound(PodSpec pod) {
        Affinity affinity = requireNonNullElse(pod.getAffinity(), new Affinity());
        return of(
                () -> PodResources.requests(pod),
                Constraints.of(pod.getNodeSelector(), affinity.getNodeAffinity(), pod.getTolerations()),
                unsupported(pod, affinity));
    }

    /** Of a bound pod, only the room that it takes still matters. */
    static PodNeeds ofBound(PodSpec pod) {
        return of(() -> PodResources.requests(pod), Constraints.NONE, null);
    }

    static PodNeeds of(TaskShapes.Alternative pod) {
        return of(
                () -> Measures.saturated(pod.requests()),
                Constraints.of(pod.nodeSelector(), pod.nodeAffinity(), pod.tolerations()),
                null);
    }

    private static PodNeeds of(
            Supplier<Map<String, Long>> requests, Constraints constraints, @Nullable String unsupported) {
        try {
            return new PodNeeds(Measures.requested(requests.get()), constraints, unsupported);
        } catch (IllegalArgumentException e) {
            return new PodNeeds(Map.of(), constraints, "requests that cannot be counted (" + e.getMessage() + ")");
        }
    }

    private static @Nullable String unsupported(PodSpec pod, Affinity affinity) {
        if (affinity.getPodAffinity() != null
                && !Wire.list(affinity.getPodAffinity().getRequiredDuringSchedulingIgnoredDuringExecution())
                        .isEmpty()) {
            return "required pod affinity";
        }
        if (affinity.getPodAntiAffinity() != null
                && !Wire.list(affinity.getPodAntiAffinity().getRequiredDuringSchedulingIgnoredDuringExecution())
                        .isEmpty()) {
            return "required pod anti-affinity";
        }
        if (Wire.list(pod.getTopologySpreadConstraints()).stream()
                .anyMatch(spread -> "DoNotSchedule".equals(spread.getWhenUnsatisfiable()))) {
            return "a topology spread constraint with DoNotSchedule";
        }
        if (!Wire.list(pod.getResourceClaims()).isEmpty()) {
            return "resource claims";
        }
        boolean hostPort = Stream.concat(
                        Wire.list(pod.getContainers()).stream(), Wire.list(pod.getInitContainers()).stream())
                .flatMap(container -> Wire.list(container.getPorts()).stream())
                .anyMatch(port -> port.getHostPort() != null && port.getHostPort() > 0);
        return hostPort ? "a host port" : null;
    }
}

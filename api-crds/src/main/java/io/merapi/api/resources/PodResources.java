package io.merapi.api.resources;

import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.pod.PartialContainer;
import io.merapi.api.pod.PartialContainerStatus;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodSpec;
import io.merapi.api.pod.PartialPodStatus;
import io.merapi.api.pod.RequestsAndLimits;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Computes a pod's effective requests and limits by the kubelet's formula, in the amounts of {@link Quantities}. It
 * also works on a template, in which the API server has not yet copied limits into missing requests.
 */
public final class PodResources {
    private PodResources() {}

    public static NavigableMap<String, Long> requests(PodSpec template) {
        return requests(PartialPodSpec.of(template));
    }

    public static NavigableMap<String, Long> requests(PartialPodSpec pod) {
        return requests(pod, PodResources::containerRequests);
    }

    /**
     * Like the requests of its spec, except for a container in an in-place resize. That counts with the largest of its
     * actual, allocated and desired requests, and the desired ones are ignored once the kubelet reports them
     * infeasible.
     */
    public static NavigableMap<String, Long> requests(PartialPod pod) {
        return requests(pod.spec(), container -> requestedDuringResize(container, pod.status()));
    }

    private static NavigableMap<String, Long> requests(
            PartialPodSpec pod, Function<PartialContainer, NavigableMap<String, Long>> amounts) {
        NavigableMap<String, Long> total = peak(pod, amounts);
        Quantities.amounts(pod.resources().limits()).forEach(total::putIfAbsent);
        total.putAll(Quantities.amounts(pod.resources().requests()));
        add(total, Quantities.amounts(pod.overhead()));
        return total;
    }

    public static NavigableMap<String, Long> limits(PodSpec template) {
        return limits(PartialPodSpec.of(template));
    }

    public static NavigableMap<String, Long> limits(PartialPodSpec pod) {
        NavigableMap<String, Long> total = peak(pod, PodResources::containerLimits);
        total.putAll(Quantities.amounts(pod.resources().limits()));
        NavigableMap<String, Long> overhead = Quantities.amounts(pod.overhead());
        overhead.keySet().retainAll(total.keySet());
        add(total, overhead);
        return total;
    }

    private static NavigableMap<String, Long> containerLimits(PartialContainer container) {
        return Quantities.amounts(container.resources().limits());
    }

    public static NavigableMap<String, Long> containerRequests(PartialContainer container) {
        NavigableMap<String, Long> requests = containerLimits(container);
        requests.putAll(Quantities.amounts(container.resources().requests()));
        return requests;
    }

    private static NavigableMap<String, Long> requestedDuringResize(PartialContainer container, PartialPodStatus pod) {
        PartialContainerStatus status = statusOf(container, pod);
        RequestsAndLimits actual = status == null ? null : status.resources();
        if (status == null || actual == null || isResizeComplete(container, actual, status)) {
            return containerRequests(container);
        }
        NavigableMap<String, Long> held = isInfeasible(pod) ? new TreeMap<>() : containerRequests(container);
        mergeMax(held, Quantities.amounts(actual.requests()));
        mergeMax(held, Quantities.amounts(status.allocatedResources()));
        return held;
    }

    /** Of the init containers, only sidecars can be resized. */
    private static @Nullable PartialContainerStatus statusOf(PartialContainer container, PartialPodStatus pod) {
        PartialContainerStatus status = findStatus(container, pod.containerStatuses());
        return status == null && container.isSidecar() ? findStatus(container, pod.initContainerStatuses()) : status;
    }

    private static @Nullable PartialContainerStatus findStatus(
            PartialContainer container, List<PartialContainerStatus> statuses) {
        for (PartialContainerStatus status : statuses) {
            if (status.name().equals(container.name())) {
                return status;
            }
        }
        return null;
    }

    /**
     * Compares the text, which the API server canonicalizes, so that a pod with no resize has no quantity parsed twice.
     */
    private static boolean isResizeComplete(
            PartialContainer container, RequestsAndLimits actual, PartialContainerStatus status) {
        Map<String, Quantity> asked = container.resources().requests();
        return haveSameText(asked, actual.requests()) && haveSameText(asked, status.allocatedResources());
    }

    private static boolean haveSameText(Map<String, Quantity> some, Map<String, Quantity> others) {
        if (some.size() != others.size()) {
            return false;
        }
        for (Map.Entry<String, Quantity> one : some.entrySet()) {
            Quantity other = others.get(one.getKey());
            if (other == null
                    || !Objects.equals(one.getValue().getAmount(), other.getAmount())
                    || !Objects.equals(one.getValue().getFormat(), other.getFormat())) {
                return false;
            }
        }
        return true;
    }

    private static boolean isInfeasible(PartialPodStatus pod) {
        return pod.conditions().stream()
                .anyMatch(condition ->
                        "PodResizePending".equals(condition.type()) && "Infeasible".equals(condition.reason()));
    }

    /** Each init container runs beside the sidecars declared before it, and the main containers beside them all. */
    private static NavigableMap<String, Long> peak(
            PartialPodSpec pod, Function<PartialContainer, NavigableMap<String, Long>> of) {
        var running = new TreeMap<String, Long>();
        var peak = new TreeMap<String, Long>();
        for (PartialContainer init : pod.initContainers()) {
            if (init.isSidecar()) {
                add(running, of.apply(init));
            } else {
                NavigableMap<String, Long> during = of.apply(init);
                add(during, running);
                mergeMax(peak, during);
            }
        }
        pod.containers().forEach(container -> add(running, of.apply(container)));
        mergeMax(peak, running);
        return peak;
    }

    private static void mergeMax(Map<String, Long> most, Map<String, Long> other) {
        other.forEach((resource, amount) -> most.merge(resource, amount, Math::max));
    }

    private static void add(Map<String, Long> total, Map<String, Long> more) {
        more.forEach((resource, amount) -> {
            try {
                total.merge(resource, amount, Math::addExact);
            } catch (ArithmeticException e) {
                throw new IllegalArgumentException("the pod's " + resource + " is too large to count", e);
            }
        });
    }
}

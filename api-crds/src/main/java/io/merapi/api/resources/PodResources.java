package io.merapi.api.resources;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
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

    public static NavigableMap<String, Long> requests(PodSpec pod) {
        return requests(pod, PodResources::containerRequests);
    }

    /**
     * As for its spec, but a container that is being resized counts with the most that it has, was granted or asks for. What it
     * asks for is left out once the kubelet has found that infeasible.
     */
    public static NavigableMap<String, Long> requests(Pod pod) {
        PodStatus status = pod.getStatus();
        return status == null
                ? requests(pod.getSpec())
                : requests(pod.getSpec(), container -> requestedDuringResize(container, status));
    }

    private static NavigableMap<String, Long> requests(
            PodSpec pod, Function<Container, NavigableMap<String, Long>> amounts) {
        NavigableMap<String, Long> total = peak(pod, amounts);
        if (pod.getResources() != null) {
            Quantities.amounts(pod.getResources().getLimits()).forEach(total::putIfAbsent);
            total.putAll(Quantities.amounts(pod.getResources().getRequests()));
        }
        add(total, Quantities.amounts(pod.getOverhead()));
        return total;
    }

    public static NavigableMap<String, Long> limits(PodSpec pod) {
        NavigableMap<String, Long> total = peak(pod, PodResources::containerLimits);
        if (pod.getResources() != null) {
            total.putAll(Quantities.amounts(pod.getResources().getLimits()));
        }
        NavigableMap<String, Long> overhead = Quantities.amounts(pod.getOverhead());
        overhead.keySet().retainAll(total.keySet());
        add(total, overhead);
        return total;
    }

    private static NavigableMap<String, Long> containerLimits(Container container) {
        return container.getResources() == null
                ? new TreeMap<>()
                : Quantities.amounts(container.getResources().getLimits());
    }

    private static NavigableMap<String, Long> containerRequests(Container container) {
        NavigableMap<String, Long> requests = containerLimits(container);
        if (container.getResources() != null) {
            requests.putAll(Quantities.amounts(container.getResources().getRequests()));
        }
        return requests;
    }

    private static NavigableMap<String, Long> requestedDuringResize(Container container, PodStatus pod) {
        ContainerStatus status = statusOf(container, pod);
        if (status == null || status.getResources() == null || isResizeComplete(container, status)) {
            return containerRequests(container);
        }
        NavigableMap<String, Long> held = isInfeasible(pod) ? new TreeMap<>() : containerRequests(container);
        mergeMax(held, Quantities.amounts(status.getResources().getRequests()));
        mergeMax(held, Quantities.amounts(status.getAllocatedResources()));
        return held;
    }

    /** Of the init containers, only sidecars can be resized. */
    private static @Nullable ContainerStatus statusOf(Container container, PodStatus pod) {
        ContainerStatus status = findStatus(container, pod.getContainerStatuses());
        return status == null && isSidecar(container) ? findStatus(container, pod.getInitContainerStatuses()) : status;
    }

    private static @Nullable ContainerStatus findStatus(Container container, @Nullable List<ContainerStatus> statuses) {
        if (statuses != null) {
            for (ContainerStatus status : statuses) {
                if (Objects.equals(status.getName(), container.getName())) {
                    return status;
                }
            }
        }
        return null;
    }

    /** Compares spellings, which the API server makes canonical, so that a pod at rest has nothing parsed twice. */
    private static boolean isResizeComplete(Container container, ContainerStatus status) {
        Map<String, Quantity> asked = container.getResources() == null
                ? null
                : container.getResources().getRequests();
        return haveSameText(asked, status.getResources().getRequests())
                && haveSameText(asked, status.getAllocatedResources());
    }

    private static boolean haveSameText(@Nullable Map<String, Quantity> some, @Nullable Map<String, Quantity> others) {
        if (some == null || others == null || some.size() != others.size()) {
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

    private static boolean isInfeasible(PodStatus pod) {
        return WireValues.listOrEmpty(pod.getConditions()).stream()
                .anyMatch(condition ->
                        "PodResizePending".equals(condition.getType()) && "Infeasible".equals(condition.getReason()));
    }

    private static boolean isSidecar(Container container) {
        return "Always".equals(container.getRestartPolicy());
    }

    /** Each init container runs beside the sidecars declared before it, and the main containers beside them all. */
    private static NavigableMap<String, Long> peak(PodSpec pod, Function<Container, NavigableMap<String, Long>> of) {
        var running = new TreeMap<String, Long>();
        var peak = new TreeMap<String, Long>();
        for (Container init : WireValues.listOrEmpty(pod.getInitContainers())) {
            if (isSidecar(init)) {
                add(running, of.apply(init));
            } else {
                NavigableMap<String, Long> during = of.apply(init);
                add(during, running);
                mergeMax(peak, during);
            }
        }
        WireValues.listOrEmpty(pod.getContainers()).forEach(container -> add(running, of.apply(container)));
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

package io.merapi.api;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * What a pod takes of a node, by the kubelet's formula, in the amounts of {@link Quantities}. It also holds for a template,
 * in which the API server has not yet copied limits into missing requests.
 */
public final class PodResources {
    private PodResources() {}

    public static NavigableMap<String, Long> requests(PodSpec pod) {
        NavigableMap<String, Long> total = peak(pod, resources -> {
            NavigableMap<String, Long> requests = Quantities.amounts(resources.getLimits());
            requests.putAll(Quantities.amounts(resources.getRequests()));
            return requests;
        });
        if (pod.getResources() != null) {
            Quantities.amounts(pod.getResources().getLimits()).forEach(total::putIfAbsent);
            total.putAll(Quantities.amounts(pod.getResources().getRequests()));
        }
        add(total, Quantities.amounts(pod.getOverhead()));
        return total;
    }

    public static NavigableMap<String, Long> limits(PodSpec pod) {
        NavigableMap<String, Long> total = peak(pod, resources -> Quantities.amounts(resources.getLimits()));
        if (pod.getResources() != null) {
            total.putAll(Quantities.amounts(pod.getResources().getLimits()));
        }
        NavigableMap<String, Long> overhead = Quantities.amounts(pod.getOverhead());
        overhead.keySet().retainAll(total.keySet());
        add(total, overhead);
        return total;
    }

    /** Each init container runs beside the sidecars declared before it, and the main containers beside them all. */
    private static NavigableMap<String, Long> peak(
            PodSpec pod, Function<ResourceRequirements, NavigableMap<String, Long>> amounts) {
        Function<Container, NavigableMap<String, Long>> of = container ->
                container.getResources() == null ? new TreeMap<>() : amounts.apply(container.getResources());
        var running = new TreeMap<String, Long>();
        var peak = new TreeMap<String, Long>();
        for (Container init : Wire.list(pod.getInitContainers())) {
            if ("Always".equals(init.getRestartPolicy())) {
                add(running, of.apply(init));
            } else {
                NavigableMap<String, Long> during = of.apply(init);
                add(during, running);
                during.forEach((resource, amount) -> peak.merge(resource, amount, Math::max));
            }
        }
        Wire.list(pod.getContainers()).forEach(container -> add(running, of.apply(container)));
        running.forEach((resource, amount) -> peak.merge(resource, amount, Math::max));
        return peak;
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

package io.merapi.admission.core.gpupod;

import io.merapi.api.gpu.NodeGpuResource;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What pods have in common if they count alike in a queue and, while they wait, would take the same room. A large
 * cluster has far fewer classes than pods.
 *
 * @param demand for a pod that does not wait for a kind of GPU, only its GPUs
 * @param gpus the GPUs of its node or, while it waits, those of some node of its kind
 */
record PodClass(
        String queue,
        String kind,
        int priority,
        boolean bound,
        boolean terminating,
        boolean unschedulable,
        GpuPodFacts.Demand demand,
        List<NodeGpuResource> gpus) {
    static PodClass of(GpuPodFacts pod, List<NodeGpuResource> gpus) {
        boolean bound = !pod.node().isEmpty();
        GpuPodFacts.Demand demand = pod.demand();
        if (bound || gpus.isEmpty()) {
            Map<String, Long> units = gpus.stream()
                    .map(NodeGpuResource::resource)
                    .collect(Collectors.toUnmodifiableMap(resource -> resource, demand::of));
            demand = new GpuPodFacts.Demand(units, demand.budget());
        }
        return new PodClass(
                pod.queue(), pod.kind(), pod.priority(), bound, pod.terminating(), pod.unschedulable(), demand, gpus);
    }

    boolean waitsFor(String gpuKind) {
        return !bound && !terminating && kind.equals(gpuKind);
    }

    /** Whether such a pod remains if those below this priority are evicted. One outside our queues is never evicted. */
    boolean staysFor(int preemptor) {
        return !terminating && (priority >= preemptor || (bound && queue.isEmpty()));
    }
}

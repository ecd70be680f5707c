package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.gpu.NodeGpuResource;
import java.util.HashMap;
import java.util.Map;

/**
 * Reads merapi.io/gpu and merapi.io/gpu-memory in a PodGroup's minResources. Operators such as KubeRay and Kubeflow put
 * them there, because they add up the resources of their pod templates.
 */
final class AnyGpuMinResources {
    private AnyGpuMinResources() {}

    /** Replaces both with the fewest GPUs that the pods could count for, since each may take only a part of a card. */
    static Map<String, Long> resolve(Map<String, Long> minResources, GpuKindCache kinds) {
        long asked = minResources.getOrDefault(Keys.ANY_GPU, 0L);
        if (asked <= 0 && !minResources.containsKey(Keys.GPU_MEMORY)) {
            return minResources;
        }
        var resolved = new HashMap<>(minResources);
        long memory = requireNonNullElse(resolved.remove(Keys.GPU_MEMORY), 0L);
        resolved.put(
                Keys.ANY_GPU,
                kinds.offered()
                        .mapToLong(gpu -> thousandthsOn(gpu, asked, memory))
                        .reduce(asked, Math::min));
        return resolved;
    }

    private static long thousandthsOn(NodeGpuResource gpu, long asked, long memory) {
        double devices = gpu.sharedBy() > 1 && memory > 0 && gpu.memory() > 0
                ? 1000.0 * memory / gpu.memory()
                : (double) asked / gpu.sharedBy();
        return (long) (devices * gpu.partition().slices() / gpu.partition().slicesPerGpu());
    }
}

package io.merapi.scheduler.cache;

/** What makes the waiting pods of a gang interchangeable. */
public record PodSetKey(String role, int priority, Shape shape, ResolvedPodConstraints constraints) {
    public TaskGpuKindKey taskKey() {
        return new TaskGpuKindKey(role, shape.needs().hardware().gpuKind());
    }
}

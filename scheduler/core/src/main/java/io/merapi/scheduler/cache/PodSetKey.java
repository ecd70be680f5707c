package io.merapi.scheduler.cache;

/** What the pods of one pod set have in common. Waiting pods of a gang with equal keys are interchangeable. */
public record PodSetKey(String role, int priority, Shape shape, ResolvedPodConstraints constraints) {
    public TaskGpuKindKey taskKey() {
        return new TaskGpuKindKey(role, shape.requirements().hardware().gpuKind());
    }
}

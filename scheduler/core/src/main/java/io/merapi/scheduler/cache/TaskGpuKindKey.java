package io.merapi.scheduler.cache;

/** The pods of a task that get one kind of GPU. The kind is empty for a task that leaves no choice. */
public record TaskGpuKindKey(String role, String gpuKind) {}

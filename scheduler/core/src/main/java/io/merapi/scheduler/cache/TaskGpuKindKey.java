package io.merapi.scheduler.cache;

/** Identifies the pods of one task that get one kind of GPU. The kind is empty for a task that leaves no choice. */
public record TaskGpuKindKey(String role, String gpuKind) {}

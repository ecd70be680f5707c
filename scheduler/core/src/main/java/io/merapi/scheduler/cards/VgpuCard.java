package io.merapi.scheduler.cards;

/**
 * A card that the vGPU device plugin has registered. It has no UUID, so that equal nodes can be judged once.
 *
 * @param slots how many containers may use it at once
 * @param memory in the device plugin's unit, which requests use too
 */
public record VgpuCard(String type, int slots, long memory, boolean healthy) {}

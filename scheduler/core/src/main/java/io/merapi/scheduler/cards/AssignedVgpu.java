package io.merapi.scheduler.cards;

/**
 * One container's part of one vGPU card, as it is recorded on the pod. It names the card by its UUID, because a card's
 * position changes when another card leaves the node.
 */
public record AssignedVgpu(int container, String uuid, long memory, int cores) {}

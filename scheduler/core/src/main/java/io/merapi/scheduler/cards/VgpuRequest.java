package io.merapi.scheduler.cards;

import io.merapi.scheduler.resources.ResourceVector;

/**
 * What one container asks of each of its vGPU cards.
 *
 * @param container its position among the pod's containers
 * @param cards how many different cards it needs
 * @param memory in the unit of the node's cards, or 0 if not given
 * @param memoryPercent of the card's memory, or 0 if not given. It overrides {@code memory}
 * @param cores the percentage of the card's compute. 100 asks for the card alone
 */
public record VgpuRequest(int container, int cards, long memory, int memoryPercent, int cores) {
    static final int ALL_CORES = 100;

    /** A container that gives no memory gets all of the card's. */
    long memoryOn(VgpuCard card) {
        return memoryPercent > 0
                ? ResourceVector.product(card.memory(), memoryPercent) / 100
                : memory > 0 ? memory : card.memory();
    }
}

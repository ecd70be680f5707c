package io.merapi.scheduler.cards;

import io.merapi.api.vgpu.VgpuCard;
import io.merapi.api.vgpu.VgpuNode;
import io.merapi.api.vgpu.VgpuResources;
import io.merapi.scheduler.config.VgpuSettings;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What nodes with equal vGPU cards have in common.
 *
 * @param cards without their UUIDs, so that equal nodes can be judged once
 * @param offersLess whether the nodes' allocatable is less than their cards add up to, as when one is unhealthy
 * @param unusableReason why the nodes take no vGPU pod, worded to follow "nodes". Null if they do
 */
public record VgpuLayout(
        VgpuResources names,
        VgpuSettings.Policy policy,
        List<VgpuCard> cards,
        boolean offersLess,
        @Nullable String unusableReason) {
    public static final VgpuLayout NONE = of(VgpuNode.NONE, Map.of(), VgpuResources.DEFAULT, VgpuSettings.Policy.NONE);

    public static VgpuLayout of(
            VgpuNode node, Map<String, Long> allocatable, VgpuResources names, VgpuSettings.Policy policy) {
        return new VgpuLayout(
                names,
                policy,
                node.cards().stream()
                        .map(card -> new VgpuCard("", card.slots(), card.memory(), card.type(), card.healthy()))
                        .toList(),
                allocatable.getOrDefault(names.memory(), 0L)
                                < node.cards().stream()
                                        .mapToLong(VgpuCard::memory)
                                        .sum()
                        || allocatable.getOrDefault(names.cores(), 0L)
                                < (long) VgpuCard.CORES * node.cards().size(),
                node.unusableReason(allocatable, names));
    }

    /** Why such a pod would not fit if the cards were empty, worded to follow "nodes". Null if it asks for none. */
    public @Nullable String mismatchReason(CardRequest pod) {
        if (pod.vgpu().isEmpty()) {
            return null;
        }
        return unusableReason != null
                ? unusableReason
                : pod.vgpu().getFirst().onAnyUuid().mismatchReason(cards, names);
    }
}

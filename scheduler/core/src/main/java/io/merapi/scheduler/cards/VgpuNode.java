package io.merapi.scheduler.cards;

import java.util.List;

/** A node's vGPU cards. {@code uuids} are in the order of the cards. */
public record VgpuNode(Layout layout, List<String> uuids) {
    public static final VgpuNode NONE = new VgpuNode(new Layout("", "", "", List.of()), List.of());

    /** What equal nodes have in common: the names of the three resources that they offer, and their cards. */
    public record Layout(String numberResource, String memoryResource, String coresResource, List<VgpuCard> cards) {}
}

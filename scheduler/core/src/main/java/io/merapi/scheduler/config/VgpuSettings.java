package io.merapi.scheduler.config;

import io.merapi.api.ObjectRef;
import io.merapi.api.vgpu.VgpuResources;
import java.util.List;
import java.util.Map;

/**
 * The settings of the vGPU contract.
 *
 * @param locksNodes whether a node's lock is taken before a vGPU pod is bound to it
 * @param exclusiveRules two pods that have all the labels of one rule never share a card
 * @param configMap the device plugin's ConfigMap, which names the resources
 */
public record VgpuSettings(
        Policy policy, boolean locksNodes, List<Map<String, String>> exclusiveRules, ObjectRef configMap) {
    /** These apply without the deviceshare plugin. */
    public static final VgpuSettings DEFAULT = new VgpuSettings(
            Policy.NONE,
            false,
            List.of(),
            new ObjectRef(VgpuResources.CONFIG_MAP_NAMESPACE, VgpuResources.CONFIG_MAP_NAME, ""));

    /** Which of a node's cards a pod gets. */
    public enum Policy {
        /** The score plugins choose. Of equal cards, the one with the highest index is taken. */
        NONE,
        /** Those with the most memory in use. */
        BINPACK,
        /** Those with the fewest users. */
        SPREAD
    }
}

package io.merapi.scheduler.facts.pod;

import io.merapi.api.ObjectRef;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.vgpu.VgpuKeys;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A pod whose annotations the vGPU device plugin of a node may act on. The plugin is not told which pod the kubelet is
 * admitting, and checks neither a pod's phase nor its nodeName. So while such a pod exists, another vGPU pod that is
 * bound to the node could get its cards.
 *
 * @param node the node that its annotation names
 */
public record PendingVgpuAllocation(ObjectRef pod, String resourceVersion, String node, State state) {
    /** The {@link VgpuKeys#ASSIGNED_TIME} of a pod that the plugin is done with. Any other pod goes before it. */
    public static final String DONE_TIME = Long.toUnsignedString(-1L);

    /** What may still become of the pod's cards. */
    public enum State {
        /** The pod is on the node, whose kubelet has yet to admit it. */
        AWAITS_KUBELET,
        /** The kubelet has admitted the pod, and the plugin has yet to say that it is done. */
        ADMITTED,
        /** The plugin will never be asked for them: the pod has ended, or is not on that node. */
        STALE
    }

    /** Null for a pod that the plugin cannot take for the next one. */
    public static @Nullable PendingVgpuAllocation of(PartialPod pod) {
        Map<String, String> annotations = pod.metadata().annotations();
        String node = annotations.get(VgpuKeys.NODE);
        if (node == null) {
            return null;
        }
        String phase = pod.status().phase();
        boolean allocating = VgpuKeys.ALLOCATING.equals(annotations.get(VgpuKeys.BIND_PHASE))
                && pod.spec().nodeName().equals(node)
                && !phase.equals("Succeeded")
                && !phase.equals("Failed");
        boolean cardsLeft = annotations.getOrDefault(VgpuKeys.TO_ALLOCATE, "").contains(",")
                && !DONE_TIME.equals(annotations.get(VgpuKeys.ASSIGNED_TIME));
        if (!allocating && !cardsLeft) {
            return null;
        }
        boolean admitted = !cardsLeft
                || phase.equals("Running")
                || !pod.status().containerStatuses().isEmpty();
        return new PendingVgpuAllocation(
                pod.ref(),
                pod.metadata().resourceVersion(),
                node,
                !allocating ? State.STALE : admitted ? State.ADMITTED : State.AWAITS_KUBELET);
    }
}

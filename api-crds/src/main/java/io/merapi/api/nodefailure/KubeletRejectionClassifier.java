package io.merapi.api.nodefailure;

import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodStatus;

/**
 * Decides whether the node or the pod is to blame when a kubelet rejects a pod. The reasons and messages are those of
 * Kubernetes 1.34.
 */
public final class KubeletRejectionClassifier {
    /**
     * A kubelet uses the same words for a pod that is too large for any NUMA node as for one that finds the free CPUs,
     * memory and devices scattered. So the nodes get the blame at first, and the pod gets it with this many such
     * rejections.
     */
    private static final int NUMA_REJECTIONS_TO_FAIL = 10;

    private KubeletRejectionClassifier() {}

    /**
     * Whether the node is to blame for the pod's rejection, and its owner will make a replacement that can go to
     * another node.
     */
    public static boolean isRetriableElsewhere(PartialPod pod) {
        return isNodeAtFault(pod)
                && !pod.metadata().ownerReferences().isEmpty()
                && !pod.metadata().annotations().containsKey(Keys.PINNED)
                && !(isRejectedForNuma(pod) && numaRejections(pod) >= NUMA_REJECTIONS_TO_FAIL);
    }

    /**
     * For a pod that was rejected: how many of its name were rejected for their NUMA alignment since one ran, itself
     * included.
     */
    public static int numaRejections(PartialPod pod) {
        String earlier = pod.metadata().annotations().getOrDefault(Keys.NUMA_REJECTIONS, "0");
        return Math.clamp(Names.parseCanonicalInt(earlier), 0, NUMA_REJECTIONS_TO_FAIL)
                + (isRejectedForNuma(pod) ? 1 : 0);
    }

    private static boolean isRejectedForNuma(PartialPod pod) {
        return "TopologyAffinityError".equals(pod.status().reason())
                || pod.status().message().contains("[memorymanager]");
    }

    /**
     * Whether the kubelet rejected the pod because of the state of its node, so that the same pod could run on another
     * node or at a later time. That is not so for what the pod's own spec asks: a forbidden sysctl, an AppArmor
     * profile, another operating system or a feature that the kubelet lacks. A reason that is not known here counts
     * against the pod too, which bounds its retries.
     */
    public static boolean isNodeAtFault(PartialPod pod) {
        PartialPodStatus status = pod.status();
        if (!"Failed".equals(status.phase())) {
            return false;
        }
        String reason = status.reason();
        String message = status.message();
        return switch (reason) {
            // The scheduler has checked these, so the kubelet sees its node differently.
            case "NodePorts", "NodeAffinity", "TaintToleration", "VolumeAttachmentLimitExceeded" -> true;
            case "InvalidNodeInfo", "UnknownReason", "UnexpectedPredicateFailureType", "NodeShutdown" -> true;
            // The free CPUs and devices are on different NUMA nodes.
            case "TopologyAffinityError" -> true;
            // A device or a CPU could not be allocated, unless the device plugin says that the request itself is wrong.
            case "UnexpectedAdmissionError" ->
                !message.contains("code = InvalidArgument") && !message.contains("maximum request size");
            // Its other message is for a number of CPUs that does not fill whole cores.
            case "SMTAlignmentError" -> message.contains("not enough free physical CPUs");
            // The node is under pressure. A pod that is evicted while it runs has the same reason, and another message.
            case "Evicted" -> message.startsWith("Pod was rejected");
            default -> reason.startsWith("OutOf");
        };
    }
}

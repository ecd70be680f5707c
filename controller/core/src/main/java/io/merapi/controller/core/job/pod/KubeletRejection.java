package io.merapi.controller.core.job.pod;

import io.merapi.api.nodefailure.KubeletRejectionClassifier;
import io.merapi.api.pod.PartialPod;

/**
 * A kubelet's refusal to run a pod, for a reason that another node may not have. The pod is replaced without using a
 * retry.
 *
 * @param scheduler the scheduler that chose the node
 * @param numaRejections how many pods of this name, including this one, have been rejected for their NUMA alignment
 * since one last ran
 */
public record KubeletRejection(String scheduler, String node, String reason, int numaRejections) {
    static KubeletRejection of(PartialPod pod) {
        return new KubeletRejection(
                pod.spec().schedulerName(),
                pod.spec().nodeName(),
                pod.status().reason(),
                KubeletRejectionClassifier.numaRejections(pod));
    }
}

package io.merapi.controller.core.job.pod;

import io.merapi.api.nodefailure.KubeletRejections;
import io.merapi.api.pod.PartialPod;

/**
 * A kubelet's rejection of a pod that is replaced at no cost.
 *
 * @param scheduler the one that chose the node
 * @param numaRejections how many pods of this name, this one included, have been rejected for their NUMA alignment since one ran
 */
public record KubeletRejection(String scheduler, String node, String reason, int numaRejections) {
    static KubeletRejection of(PartialPod pod) {
        return new KubeletRejection(
                pod.spec().schedulerName(),
                pod.spec().nodeName(),
                pod.status().reason(),
                KubeletRejections.numaRejections(pod));
    }
}

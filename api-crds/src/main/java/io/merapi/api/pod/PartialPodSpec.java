package io.merapi.api.pod;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a pod's spec that Merapi reads.
 *
 * @param schedulingVolumes only the volumes that limit which nodes the pod can run on
 * @param schedulingGates the names of the gates
 * @param resources the pod-level requests and limits
 */
public record PartialPodSpec(
        String schedulerName,
        String nodeName,
        String restartPolicy,
        @Nullable Long activeDeadlineSeconds,
        String priorityClassName,
        @Nullable Integer priority,
        String preemptionPolicy,
        List<PartialContainer> initContainers,
        List<PartialContainer> containers,
        RequestsAndLimits resources,
        Map<String, Quantity> overhead,
        Map<String, String> nodeSelector,
        @Nullable Affinity affinity,
        List<Toleration> tolerations,
        List<TopologySpreadConstraint> topologySpreadConstraints,
        List<String> schedulingGates,
        List<PartialVolume> schedulingVolumes,
        List<PodResourceClaim> resourceClaims) {

    private static final Pattern BYTES = Pattern.compile("[0-9]{1,18}");

    /** The largest budget of GPU memory that any container has, or 0. One that is no number is ignored. */
    public long gpuMemoryBudget() {
        long budget = 0;
        for (List<PartialContainer> list : List.of(initContainers, containers)) {
            for (PartialContainer container : list) {
                if (!container.gpuMemoryBudget().isEmpty()
                        && BYTES.matcher(container.gpuMemoryBudget()).matches()) {
                    budget = Math.max(budget, Long.parseLong(container.gpuMemoryBudget()));
                }
            }
        }
        return budget;
    }

    /** Converts the spec of a pod or of a pod template. */
    public static PartialPodSpec of(PodSpec spec) {
        return new PartialPodSpec(
                NullToEmpty.string(spec.getSchedulerName()),
                NullToEmpty.string(spec.getNodeName()),
                NullToEmpty.string(spec.getRestartPolicy()),
                spec.getActiveDeadlineSeconds(),
                NullToEmpty.string(spec.getPriorityClassName()),
                spec.getPriority(),
                NullToEmpty.string(spec.getPreemptionPolicy()),
                NullToEmpty.list(spec.getInitContainers(), PartialContainer::of),
                NullToEmpty.list(spec.getContainers(), PartialContainer::of),
                RequestsAndLimits.of(spec.getResources()),
                NullToEmpty.map(spec.getOverhead()),
                NullToEmpty.map(spec.getNodeSelector()),
                spec.getAffinity(),
                NullToEmpty.list(spec.getTolerations()),
                NullToEmpty.list(spec.getTopologySpreadConstraints()),
                NullToEmpty.list(spec.getSchedulingGates(), gate -> NullToEmpty.string(gate.getName())),
                NullToEmpty.list(spec.getVolumes(), PartialVolume::of),
                NullToEmpty.list(spec.getResourceClaims()));
    }
}

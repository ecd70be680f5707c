package io.merapi.controller.core.job.desired;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import io.merapi.api.Keys;
import io.merapi.api.batch.PartitionPolicy;
import io.merapi.api.scheduling.SubGroupPolicy;
import io.merapi.controller.core.job.spec.ResolvedJobSpec.ResolvedTask;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Builds the PodGroup's subGroupPolicy entries for a task with a partitionPolicy. A partition whose finished pods were
 * deleted can never reach its full size again. It gets a policy for its remaining size, and no longer counts among the
 * partitions that must be placed.
 */
final class SubGroupPolicies {
    private SubGroupPolicies() {}

    /**
     * The order matters, because the first policy that selects a pod applies. {@code gone} has the indexes of the pods
     * that finished and were deleted.
     */
    static List<SubGroupPolicy> of(ResolvedTask task, BitSet gone) {
        PartitionPolicy partitions = task.spec().partitionPolicy();
        if (partitions == null) {
            return List.of();
        }
        int size = partitions.partitionSize();
        var left = new TreeMap<Integer, Integer>();
        if (size > 0) {
            gone.stream().forEach(index -> left.merge(index / size, size - 1, (pods, _) -> pods - 1));
        }
        var bySize = new TreeMap<Integer, List<String>>();
        left.forEach((id, pods) -> {
            if (pods > 0) {
                bySize.computeIfAbsent(pods, _ -> new ArrayList<>()).add(id.toString());
            }
        });
        var policies = new ArrayList<SubGroupPolicy>();
        bySize.forEach((pods, ids) -> policies.add(policy(
                task,
                task.name() + "." + pods + "-left",
                List.of(new LabelSelectorRequirement(Keys.PARTITION_ID, "In", ids)),
                pods,
                0)));
        policies.add(policy(task, task.name(), List.of(), size, Math.max(0, partitions.minPartitions() - left.size())));
        return List.copyOf(policies);
    }

    private static SubGroupPolicy policy(
            ResolvedTask task, String name, List<LabelSelectorRequirement> only, int size, int minimum) {
        return new SubGroupPolicy(
                name,
                new LabelSelector(only, Map.of(Keys.TASK_SPEC, task.name())),
                List.of(Keys.PARTITION_ID),
                size,
                minimum,
                requireNonNull(task.spec().partitionPolicy()).networkTopology(),
                Map.of());
    }
}

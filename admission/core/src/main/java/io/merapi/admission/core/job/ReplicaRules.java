package io.merapi.admission.core.job;

import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.NetworkTopologyRules;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.PartitionPolicy;
import io.merapi.api.batch.Task;
import java.util.function.BiConsumer;

/** Validates replicas, minAvailable, minSuccess and partitions, on create and whenever a job is scaled. */
final class ReplicaRules {
    private ReplicaRules() {}

    static void check(JobSpec spec, ValidationResult result) {
        boolean tasksAreValid = true;
        for (int i = 0; i < spec.tasks().size(); i++) {
            Task task = spec.tasks().get(i);
            FieldPath field = JobSizeLimits.TASKS.at(i);
            if (task.replicas() < 0) {
                result.deny(field.at("replicas"), task.replicas() + " must be 0 or more");
                tasksAreValid = false;
            } else if (task.minimum() < 0 || task.minimum() > task.replicas()) {
                result.deny(
                        field.at("minAvailable"),
                        "%d must be from 0 to the task's replicas, which is %d"
                                .formatted(task.minimum(), task.replicas()));
                tasksAreValid = false;
            }
            if (task.partitionPolicy() != null) {
                checkPartitions(field, task, task.partitionPolicy(), result);
            }
        }
        // If the job's minimum is just the sum of invalid task minimums, those errors are enough.
        boolean derived =
                spec.minimum() == spec.tasks().stream().mapToLong(Task::minimum).sum();
        if ((tasksAreValid || !derived) && (spec.minimum() < 0 || spec.minimum() > spec.totalReplicas())) {
            result.deny(
                    FieldPath.SPEC.at("minAvailable"),
                    "%d must be from 0 to the total of all tasks' replicas, which is %d"
                            .formatted(spec.minimum(), spec.totalReplicas()));
        }
        NetworkTopologyRules.check(FieldPath.SPEC, spec.networkTopology(), result);
    }

    static void checkMinSuccess(JobSpec spec, BiConsumer<FieldPath, String> report) {
        if (spec.minSuccess() != null && spec.minSuccess() > spec.totalReplicas()) {
            report.accept(
                    FieldPath.SPEC.at("minSuccess"),
                    "%d can never be reached; it must be at most the total of all tasks' replicas, which is %d"
                            .formatted(spec.minSuccess(), spec.totalReplicas()));
        }
    }

    private static void checkPartitions(
            FieldPath field, Task task, PartitionPolicy partitions, ValidationResult result) {
        FieldPath policy = field.at("partitionPolicy");
        NetworkTopologyRules.check(policy, partitions.networkTopology(), result);
        int total = partitions.totalPartitions();
        int size = partitions.partitionSize();
        int minPartitions = partitions.minPartitions();
        if (total < 1 || size < 1) {
            result.deny(
                    policy,
                    "totalPartitions and partitionSize are %d and %d; each must be 1 or more".formatted(total, size));
            return;
        }
        if (task.replicas() != (long) total * size) {
            result.deny(
                    field.at("replicas"),
                    "%d must equal totalPartitions x partitionSize, which is %d x %d = %d"
                            .formatted(task.replicas(), total, size, (long) total * size));
        }
        if (minPartitions > total) {
            result.deny(
                    policy.at("minPartitions"),
                    "%d must be at most totalPartitions, which is %d".formatted(minPartitions, total));
        } else if (minPartitions > 0 && task.minimum() != (long) minPartitions * size) {
            result.deny(
                    field.at("minAvailable"),
                    "%d must equal minPartitions x partitionSize, which is %d x %d = %d"
                            .formatted(task.minimum(), minPartitions, size, (long) minPartitions * size));
        }
    }
}

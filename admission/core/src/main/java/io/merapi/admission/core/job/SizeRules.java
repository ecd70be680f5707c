package io.merapi.admission.core.job;

import io.merapi.admission.core.TopologyRules;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.batch.PartitionPolicy;
import io.merapi.api.batch.Task;
import java.util.function.BiConsumer;

/** Replicas, minimums and partitions: what scaling can change, and so can break. */
final class SizeRules {
    private SizeRules() {}

    static void check(JobSpec spec, Findings findings) {
        boolean tasksSound = true;
        for (int i = 0; i < spec.tasks().size(); i++) {
            Task task = spec.tasks().get(i);
            Field field = JobLimits.TASKS.at(i);
            if (task.replicas() < 0) {
                findings.refuse(field.at("replicas"), task.replicas() + " must be 0 or more");
                tasksSound = false;
            } else if (task.minimum() < 0 || task.minimum() > task.replicas()) {
                findings.refuse(
                        field.at("minAvailable"),
                        "%d must be from 0 to the task's replicas, which is %d"
                                .formatted(task.minimum(), task.replicas()));
                tasksSound = false;
            }
            if (task.partitionPolicy() != null) {
                checkPartitions(field, task, task.partitionPolicy(), findings);
            }
        }
        // A sum of faulty minimums is no fault of its own.
        boolean derived =
                spec.minimum() == spec.tasks().stream().mapToLong(Task::minimum).sum();
        if ((tasksSound || !derived) && (spec.minimum() < 0 || spec.minimum() > spec.totalReplicas())) {
            findings.refuse(
                    Field.SPEC.at("minAvailable"),
                    "%d must be from 0 to the total of all tasks' replicas, which is %d"
                            .formatted(spec.minimum(), spec.totalReplicas()));
        }
        TopologyRules.check(Field.SPEC, spec.networkTopology(), findings);
    }

    static void checkMinSuccess(JobSpec spec, BiConsumer<Field, String> report) {
        if (spec.minSuccess() != null && spec.minSuccess() > spec.totalReplicas()) {
            report.accept(
                    Field.SPEC.at("minSuccess"),
                    "%d can never be reached; it must be at most the total of all tasks' replicas, which is %d"
                            .formatted(spec.minSuccess(), spec.totalReplicas()));
        }
    }

    private static void checkPartitions(Field field, Task task, PartitionPolicy partitions, Findings findings) {
        Field policy = field.at("partitionPolicy");
        TopologyRules.check(policy, partitions.networkTopology(), findings);
        int total = partitions.totalPartitions();
        int size = partitions.partitionSize();
        int least = partitions.minPartitions();
        if (total < 1 || size < 1) {
            findings.refuse(
                    policy,
                    "totalPartitions and partitionSize are %d and %d; each must be 1 or more".formatted(total, size));
            return;
        }
        if (task.replicas() != (long) total * size) {
            findings.refuse(
                    field.at("replicas"),
                    "%d must equal totalPartitions x partitionSize, which is %d x %d = %d"
                            .formatted(task.replicas(), total, size, (long) total * size));
        }
        if (least > total) {
            findings.refuse(
                    policy.at("minPartitions"),
                    "%d must be at most totalPartitions, which is %d".formatted(least, total));
        } else if (least > 0 && task.minimum() != (long) least * size) {
            findings.refuse(
                    field.at("minAvailable"),
                    "%d must equal minPartitions x partitionSize, which is %d x %d = %d"
                            .formatted(task.minimum(), least, size, (long) least * size));
        }
    }
}

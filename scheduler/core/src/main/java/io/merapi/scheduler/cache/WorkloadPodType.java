package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.pod.PackedLabels;

/** What a pod is to its gang, going by the labels of the system that made it. */
enum WorkloadPodType {
    ORDINARY,

    /** Spark's. It creates the other pods, and none come once it has ended. */
    DRIVER,

    /** Kubeflow Trainer's. It counts in minMember, though the other pods are created only once it has succeeded. */
    INITIALIZER;

    static WorkloadPodType of(PackedLabels packedLabels) {
        if ("driver".equals(packedLabels.get("spark-role"))) {
            return DRIVER;
        }
        String step = packedLabels.get("jobset.sigs.k8s.io/replicatedjob-name");
        return "dataset-initializer".equals(step) || "model-initializer".equals(step) ? INITIALIZER : ORDINARY;
    }
}

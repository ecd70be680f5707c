package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.pod.PackedLabels;

/**
 * The special pods of Spark and Kubeflow, which gang scheduling must treat differently. They are recognised by their
 * labels.
 */
enum SparkOrKubeflowPodType {
    ORDINARY,

    /** Spark's driver. It creates the other pods, and none are created once it has ended. */
    DRIVER,

    /**
     * Kubeflow Trainer's initializer. It counts in minMember, though the other pods are created only once it has
     * succeeded.
     */
    INITIALIZER;

    static SparkOrKubeflowPodType of(PackedLabels packedLabels) {
        if ("driver".equals(packedLabels.get("spark-role"))) {
            return DRIVER;
        }
        String step = packedLabels.get("jobset.sigs.k8s.io/replicatedjob-name");
        return "dataset-initializer".equals(step) || "model-initializer".equals(step) ? INITIALIZER : ORDINARY;
    }
}

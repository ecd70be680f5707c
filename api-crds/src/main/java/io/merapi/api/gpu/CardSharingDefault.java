package io.merapi.api.gpu;

import io.merapi.api.batch.JobPlugin;
import io.merapi.api.batch.JobSpec;
import org.jspecify.annotations.Nullable;

/**
 * The value of merapi.io/share-gpu-cards that holds for a vcjob. The pods of a framework are ranks, and libraries such
 * as NCCL refuse two ranks on one card.
 */
public final class CardSharingDefault {
    private CardSharingDefault() {}

    /** The job's own annotation if it is valid, or else "false" with a framework plugin. Otherwise null. */
    public static @Nullable String of(JobSpec job, @Nullable String annotation) {
        if ("true".equals(annotation) || "false".equals(annotation)) {
            return annotation;
        }
        return JobPlugin.inUse(job).stream().anyMatch(JobPlugin::isFramework) ? "false" : null;
    }
}

package io.merapi.api.batch;

import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuVendorRule;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The rules for GPUs that hold for a vcjob with a framework plugin, unless its annotations say otherwise. Its pods are
 * ranks, and libraries such as NCCL work with one vendor's GPUs and refuse two ranks on one card.
 */
public final class FrameworkGpuDefaults {
    private FrameworkGpuDefaults() {}

    /** The job's own merapi.io/share-gpu-cards if it is valid, or else "false" with a framework plugin. Otherwise null. */
    public static @Nullable String cardSharing(JobSpec job, @Nullable String annotation) {
        if ("true".equals(annotation) || "false".equals(annotation)) {
            return annotation;
        }
        return hasFramework(job) ? "false" : null;
    }

    /** Whether the {@link GpuVendorRule} applies to the job. */
    public static boolean keepsToOneVendor(JobSpec job, Function<String, @Nullable String> annotations) {
        return "false".equals(annotations.apply(Keys.MIX_GPU_VENDORS))
                || (!GpuVendorRule.allowsMix(annotations) && hasFramework(job));
    }

    private static boolean hasFramework(JobSpec job) {
        return JobPlugin.inUse(job).stream().anyMatch(JobPlugin::isFramework);
    }
}

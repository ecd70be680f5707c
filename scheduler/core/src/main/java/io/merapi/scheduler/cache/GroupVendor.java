package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;

/**
 * The GPU vendor of a gang whose pods got their kinds from admission. A pod that has another vendor's GPU is given
 * requirements that no node meets, so that no action can place it.
 *
 * @param name empty while the gang is held to none
 */
public record GroupVendor(String name) {
    public static final GroupVendor NONE = new GroupVendor("");

    private static final String CONFLICT = "another vendor's GPU than the rest of its group";

    /** Whether the pod must have the same vendor as the other such pods of its gang. */
    public static boolean appliesTo(PodFacts pod, Gang gang) {
        return pod.anyGpu() != null
                && !pod.anyGpu().mayMixVendors()
                && gang.facts != null
                && !gang.facts.spec().mixesGpuVendors();
    }

    public static String of(PodFacts pod) {
        return pod.anyGpu() == null ? "" : pod.anyGpu().choice().vendor();
    }

    /** Whether pods of this shape wait because they have another vendor than their gang. */
    public static boolean excludes(Shape shape) {
        return CONFLICT.equals(shape.requirements().unsupported());
    }

    /** The requirements of an unbound pod of the gang. */
    PodNodeRequirements applyTo(PodFacts pod, Gang gang) {
        PodNodeRequirements own = pod.requirements();
        return name.isEmpty() || !appliesTo(pod, gang) || name.equals(of(pod)) ? own : own.withUnsupported(CONFLICT);
    }
}

package io.merapi.api.gpu;

import io.merapi.api.vgpu.VgpuResources;
import java.util.Map;
import java.util.TreeMap;

/** The limits by which a container that asked for {@code merapi.io/gpu} asks the device plugin of the chosen kind. */
public final class GpuLimits {
    private GpuLimits() {}

    /**
     * On a shared kind of vGPU cards, the budget becomes a percentage of the card, rounded up. Unlike an amount, that
     * does not depend on the device plugin's unit of memory.
     */
    public static Map<String, Long> of(GpuRequest request, ResolvedGpuKind kind) {
        var limits = new TreeMap<>(Map.of(kind.spec().resourceName(), (long) request.count()));
        if (kind.spec().describesVgpus() && kind.shared()) {
            long percentage = kind.memory() == 0
                    ? Math.ceilDiv(100, kind.sharedBy())
                    : (long) Math.ceil(100.0 * request.budgetOn(kind) / kind.memory());
            limits.put(VgpuResources.DEFAULT.percentage(), Math.clamp(percentage, 1L, 100L));
        }
        return limits;
    }
}

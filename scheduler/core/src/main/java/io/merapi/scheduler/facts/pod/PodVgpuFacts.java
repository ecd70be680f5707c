package io.merapi.scheduler.facts.pod;

import io.merapi.api.pod.PartialPod;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.api.vgpu.VgpuLedger;
import io.merapi.api.vgpu.VgpuPodSpec;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the scheduler keeps of a pod for the vGPU contract.
 *
 * @param ledger the cards that a bound pod's annotation names. An unbound pod has none, whatever its author wrote
 */
public record PodVgpuFacts(
        VgpuPodSpec spec, VgpuLedger ledger, @Nullable PendingVgpuAllocation pending) {
    public static final PodVgpuFacts NONE = new PodVgpuFacts(VgpuPodSpec.PLAIN, VgpuLedger.NONE, null);

    public static PodVgpuFacts of(PartialPod pod) {
        Map<String, String> annotations = pod.metadata().annotations();
        var facts = new PodVgpuFacts(
                VgpuPodSpec.of(pod.spec(), annotations),
                pod.isBound() ? VgpuLedger.parse(annotations.get(VgpuKeys.LEDGER)) : VgpuLedger.NONE,
                PendingVgpuAllocation.of(pod));
        return facts.equals(NONE) ? NONE : facts;
    }
}

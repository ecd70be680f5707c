package io.merapi.scheduler.prebind.volumes;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.volumes.PersistentVolumeClaimFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeFacts;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The bindings that are decided and not yet seen in the API server, like kube-scheduler's AssumeCache. It keeps two
 * pods from choosing the same free volume.
 */
final class VolumeAssumeCache {
    private final Map<ObjectRef, AssumedBinding> byClaim = new HashMap<>();
    private final Map<ObjectRef, AssumedBinding> byVolume = new HashMap<>();

    @Nullable
    AssumedBinding get(PersistentVolumeClaimFacts claim) {
        return byClaim.get(claim.ref());
    }

    /** Whether this claim or volume is part of an assumed binding. */
    boolean involves(ObjectRef object) {
        return byClaim.containsKey(object) || byVolume.containsKey(object);
    }

    /** The claim's assumed binding, which is created if it has none. */
    AssumedBinding getOrAssume(PersistentVolumeClaimFacts claim, @Nullable PersistentVolumeFacts volume) {
        return byClaim.computeIfAbsent(claim.ref(), _ -> {
            var binding = new AssumedBinding(claim, volume == null ? null : volume.ref());
            if (volume != null) {
                byVolume.put(volume.ref(), binding);
            }
            return binding;
        });
    }

    void forget(AssumedBinding binding) {
        byClaim.remove(binding.claim(), binding);
        byVolume.remove(binding.volume(), binding);
    }

    /**
     * Forgets a binding as soon as its provisioning fails, so that the next pod starts afresh even while other pods
     * still refer to it.
     */
    void claimChanged(PersistentVolumeClaimFacts claim) {
        AssumedBinding binding = get(claim);
        if (binding != null && !binding.update(claim)) {
            forget(binding);
        }
    }
}

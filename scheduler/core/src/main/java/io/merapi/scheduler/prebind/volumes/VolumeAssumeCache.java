package io.merapi.scheduler.prebind.volumes;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.volumes.PersistentVolumeClaimFacts;
import io.merapi.scheduler.facts.volumes.PersistentVolumeFacts;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The promises that stand. They are how a pod sees what those placed before it took, before anything is written. */
final class VolumeAssumeCache {
    private final Map<ObjectRef, AssumedBinding> byClaim = new HashMap<>();
    private final Map<ObjectRef, AssumedBinding> byVolume = new HashMap<>();

    @Nullable
    AssumedBinding get(PersistentVolumeClaimFacts claim) {
        return byClaim.get(claim.ref());
    }

    /** Whether a claim or a volume is part of one. */
    boolean involves(ObjectRef object) {
        return byClaim.containsKey(object) || byVolume.containsKey(object);
    }

    /** The claim's promise, which is made now if it has none. */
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

    /** A promise that was refused ends at once, so that the next pod starts afresh while its holders have yet to let go. */
    void claimChanged(PersistentVolumeClaimFacts claim) {
        AssumedBinding binding = get(claim);
        if (binding != null && !binding.update(claim)) {
            forget(binding);
        }
    }
}

package io.merapi.scheduler.binding;

import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.plan.ClaimWrite;
import java.time.Instant;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What binding remembers about one gang. */
final class BindingState implements FeatureStates.State {
    /** Since when some of its pods have been bound, without its whole minimum ever having been. */
    @Nullable
    Instant partialSince;

    /** How often it has been released for being partial since it was last fully bound. */
    int releases;

    /** A gang that has been released is not placed again before this time. */
    Instant backoffUntil = Instant.MIN;

    /** How often a new pod did not fit the placeholder that was held for it. */
    int placeholderMismatches;

    /** The writes that have been sent for the volumes and devices of its assigned pods. */
    Set<ClaimWrite> claimWrites = Set.of();

    /** Whether some of its pods have their vGPU cards, and wait only for their turn on their nodes. */
    boolean awaitsDevicePlugin;

    /** Since when it has waited like that. */
    @Nullable
    Instant vgpuWaitSince;

    /** Since when it has waited like that without any of its nodes coming free. */
    @Nullable
    Instant vgpuBlockedSince;

    private BindingState() {}

    static BindingState of(Gang gang) {
        return gang.featureStates().get(BindingState.class, BindingState::new);
    }
}

package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What preemption remembers about one gang, as a preemptor and as a victim. */
public final class PreemptionState implements FeatureStates.State {
    final PreemptionBackoff backoff = new PreemptionBackoff();

    @Nullable
    PendingPreemption pending;

    /** The preemptions that may have unsent victims among this gang's pods. */
    final Set<PendingPreemption> victimOf = new LinkedHashSet<>(0);

    private Set<String> evictedBy = Set.of();
    private long evictedInLayout;

    private PreemptionState() {}

    public static PreemptionState of(Gang gang) {
        return gang.featureStates().get(PreemptionState.class, PreemptionState::new);
    }

    /**
     * Set while the gang waits for its victims. It stays if the gang loses its assignments, so that it goes first to
     * win them again.
     */
    public @Nullable PendingPreemption pending() {
        return pending;
    }

    /** Takes over the preemption that an earlier scheduler wrote on the PodGroup. */
    public void resume(HoldAnnotation annotation, ClusterEventCounters events) {
        pending = new PendingPreemption(annotation.since(), events);
    }

    public void podRejected(Instant now) {
        backoff.rejected(now);
    }

    /**
     * The gangs that evicted this one, and those that evicted them. To prevent eviction loops, it reclaims from none of
     * them until the cluster's layout changes.
     */
    Set<String> evictedBy(long layoutVersion) {
        return evictedInLayout == layoutVersion ? evictedBy : Set.of();
    }

    /** The set only grows as capacity passes from gang to gang, so the capacity cannot go round for ever. */
    void recordEvictedBy(Gang preemptor, long layoutVersion) {
        evictedBy = Stream.of(evictedBy(layoutVersion), of(preemptor).evictedBy(layoutVersion), Set.of(preemptor.key()))
                .flatMap(Set::stream)
                .collect(Collectors.toUnmodifiableSet());
        evictedInLayout = layoutVersion;
    }

    /** A pending preemption outlasts the group, because its victims must still be reprieved. */
    @Override
    public PreemptionState afterGroupDeleted() {
        var next = new PreemptionState();
        next.pending = pending;
        next.victimOf.addAll(victimOf);
        return next;
    }
}

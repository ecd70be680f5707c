package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.facts.podgroup.HoldAnnotation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A gang's wait for the pods in its seats to leave. */
public final class PendingPreemption {
    /** A pod, and what it is told. */
    public record Victim(PodInfo pod, String message) {}

    private final HoldAnnotation note;

    /** They count as leaving, and are evicted once the hold stands on the PodGroup. */
    public final List<Victim> unsent = new ArrayList<>();

    /** The victims, and the pods that were leaving anyway. */
    public final Set<PodInfo> awaited = new LinkedHashSet<>();

    public Instant plannedAt;

    /** The gangs of victims that were below their minimum even as the plan was made. */
    public Set<Gang> leftPartial = Set.of();

    /** The state of the cluster in which free room was last looked for, and when that may next be done at a cost. */
    public long searchedAtVersion = -1;

    public Instant nextCostlySearch = Instant.MIN;

    public PendingPreemption(Instant since) {
        this.note = new HoldAnnotation(HoldAnnotation.Cause.EVICTION, since, 0);
        this.plannedAt = since;
    }

    public HoldAnnotation note() {
        return note;
    }
}

package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.facts.podgroup.GangTopology.SubGroupKey;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How a pod's placement depends on other pods: its own affinity, spread, ports and claims, the selectors of other pods
 * that select it, and its sub-group.
 */
public final class ResolvedPodConstraints {
    public static final ResolvedPodConstraints NONE = new ResolvedPodConstraints(PodConstraints.NONE, List.of(), null);

    private final PodConstraints own;
    private final List<SelectorMatches> selectedBy;
    private final @Nullable SubGroupKey subGroupKey;
    private final int hash;

    private ResolvedPodConstraints(
            PodConstraints own, List<SelectorMatches> selectedBy, @Nullable SubGroupKey subGroupKey) {
        this.own = own;
        this.selectedBy = selectedBy;
        this.subGroupKey = subGroupKey;
        this.hash = Objects.hash(own, selectedBy, subGroupKey);
    }

    static ResolvedPodConstraints of(
            PodConstraints podConstraints, List<SelectorMatches> affinity, @Nullable SubGroupKey subGroupKey) {
        return affinity.isEmpty() && subGroupKey == null && podConstraints.equals(PodConstraints.NONE)
                ? NONE
                : new ResolvedPodConstraints(podConstraints, affinity, subGroupKey);
    }

    public ResolvedPodConstraints withDevicesOf(ResolvedPodConstraints other) {
        return own.hasDeviceClaims() ? of(own.withDevices(other.own.devices()), selectedBy, subGroupKey) : this;
    }

    public PodConstraints own() {
        return own;
    }

    public List<SelectorMatches> selectedBy() {
        return selectedBy;
    }

    public @Nullable SubGroupKey subGroup() {
        return subGroupKey;
    }

    public boolean isNone() {
        return equals(NONE);
    }

    /** Whether an assignment that was chosen without these constraints could break them, or break another pod's. */
    public boolean dependOnOtherPods() {
        return !isNone() && (!selectedBy.isEmpty() || subGroupKey != null || own.involveOtherPods());
    }

    /**
     * Whether the other pods of its task will have the same constraints. Sub-groups and claims differ from pod to pod.
     */
    public boolean areSameForWholeTask() {
        return subGroupKey == null && !own.hasClaims();
    }

    /** Selectors come and go with other pods, which is no reason to release an assignment. */
    boolean differOnlyInSelectors(ResolvedPodConstraints other) {
        return equals(other) || (own.equals(other.own) && Objects.equals(subGroupKey, other.subGroupKey));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof ResolvedPodConstraints that
                        && hash == that.hash
                        && own.equals(that.own)
                        && selectedBy.equals(that.selectedBy)
                        && Objects.equals(subGroupKey, that.subGroupKey));
    }

    @Override
    public int hashCode() {
        return hash;
    }
}

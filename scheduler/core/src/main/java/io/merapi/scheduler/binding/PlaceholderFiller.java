package io.merapi.scheduler.binding;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ExpectedPods;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangCache;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.prebind.ClaimLedger;
import io.merapi.scheduler.queueing.GangQueueingState;
import java.time.Instant;
import java.util.Set;

/** Gives the placeholders that were held for a gang's expected pods to the pods as they are created. */
final class PlaceholderFiller {
    private final ClusterCache cache;
    private final Placer placer;
    private final GangCache gangs;

    PlaceholderFiller(ClusterCache cache, Placer placer) {
        this.cache = cache;
        this.placer = placer;
        this.gangs = cache.gangs();
    }

    /**
     * Pods with sub-groups or claims can be placed only when all of them, and their claims, exist. Until then their
     * placeholders stay as they are, and they ask for no other capacity.
     */
    boolean awaitsAllPods(Gang gang, CurrentCycle cycle) {
        Instant deadline = gang.expectedPods().deadline();
        if (deadline == null || gang.hold().placeholderCount() == 0) {
            return false;
        }
        Set<PodSetKey> present = gang.pods().waiting().keySet();
        return present.stream().anyMatch(podSetKey -> !podSetKey.constraints().areSameForWholeTask())
                && (!gang.expectedPods().outstanding().isEmpty()
                        || present.stream().anyMatch(this::awaitsClaim))
                && !cycle.isDue(deadline, gang);
    }

    boolean awaitsClaim(PodSetKey podSetKey) {
        ClaimLedger.ClaimProblem claimProblem =
                cache.claims().claimProblem(podSetKey.constraints().own());
        return claimProblem != null && !claimProblem.unsupported();
    }

    void fill(Gang gang, CurrentCycle cycle) {
        ExpectedPods expected = gang.expectedPods();
        if (gang.lifecycle().isEnqueued()) {
            expected.start(cycle.now());
        }
        if (gang.hold().placeholderCount() > 0 && !gang.hold().fillPlaceholders(placer::isFeasible)) {
            // The gang is placed again with what the real pod showed. That may happen once for each task; after that,
            // its pods are no longer expected in advance.
            gang.hold().release();
            GangQueueingState.of(gang).retryFirst();
            if (++BindingState.of(gang).placeholderMismatches > expected.roles()) {
                expected.end();
            }
        }
        Instant deadline = expected.deadline();
        if (deadline != null
                && (expected.outstanding().isEmpty()
                        || (expected.isVcjob()
                                && gang.hold().placeholderCount() > 0
                                && gangs.isStalled(gang.namespace())))) {
            expected.end();
        } else if (deadline != null && cycle.isDue(deadline, gang)) {
            expected.end();
            if (expected.isVcjob()) {
                gangs.markStalled(gang);
            }
        }
        if (gang.hold().placeholderCount() > 0) {
            gang.hold().trimPlaceholders(expected.outstanding());
        }
    }
}

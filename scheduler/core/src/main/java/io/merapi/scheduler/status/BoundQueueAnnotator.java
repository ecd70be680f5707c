package io.merapi.scheduler.status;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodQueueCharges;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;

/**
 * Annotates a bound pod with its queue, group and user, if no Binding has recorded them and a new scheduler would otherwise
 * find others.
 */
final class BoundQueueAnnotator {
    private BoundQueueAnnotator() {}

    static void annotate(ClusterCache cache, CurrentCycle cycle) {
        PodQueueCharges charges = cache.charges();
        for (PodInfo pod : charges.takeUnrecorded(cache, cycle.now())) {
            Gang gang = requireNonNull(pod.gang());
            cycle.add(new Effect.AnnotateBoundPod(pod.ref(), gang.key(), pod.boundQueue(), gang.name(), pod.user()));
        }
        charges.nextDue().ifPresent(cycle::wakeBy);
    }
}

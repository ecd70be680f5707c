package io.merapi.scheduler.recovery;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
import io.merapi.scheduler.plan.Effect;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The writes of earlier plans that the watches have not shown yet. A rebuilt cache must assume them. Otherwise it could
 * bind a pod twice, give its capacity to another, evict a second set of victims, or move an enqueued group back to
 * Pending.
 */
final class InFlightWrites {
    /** The keys are pod UIDs. */
    private final Map<String, Effect.Bind> binds = new LinkedHashMap<>();

    private final Set<String> evictions = new LinkedHashSet<>();
    private final Map<ObjectRef, PodGroupStatusFacts> groupStatuses = new HashMap<>();

    void sent(List<Effect> effects) {
        for (Effect effect : effects) {
            switch (effect) {
                case Effect.Bind bind -> binds.put(bind.pod().uid(), bind);
                case Effect.Evict evict -> evict.pods().forEach(pod -> evictions.add(pod.uid()));
                case Effect.UpdatePodGroupStatus condition -> groupStatuses.put(condition.group(), condition.status());
                default -> {}
            }
        }
    }

    void observe(Change change) {
        switch (change) {
            case PodFacts pod
            when pod.status() == PodFacts.Status.TERMINATING || pod.isFinished() ->
                forget(pod.ref().uid());
            case PodFacts pod
            when !pod.node().isEmpty() -> binds.remove(pod.ref().uid());
            case Change.PodDeleted(String uid) -> forget(uid);
            case Change.PodAwaitingReplacement(String uid) -> forget(uid);
            case Change.PodRejectedByKubelet rejection -> observe(rejection.outcome());
            case Change.PodDroppedWithVgpusPending dropped -> observe(dropped.outcome());
            case Change.BindFailed failed -> binds.remove(failed.podUid());
            case Change.EvictionFailed(String uid) -> evictions.remove(uid);
            case PodGroupFacts group -> groupStatuses.remove(group.ref(), group.status());
            case Change.PodGroupDeleted(ObjectRef group) -> groupStatuses.remove(group);
            default -> {}
        }
    }

    private void forget(String pod) {
        binds.remove(pod);
        evictions.remove(pod);
    }

    Effect.@Nullable Bind bindOf(PodFacts pod) {
        return binds.get(pod.ref().uid());
    }

    PodGroupStatusFacts statusOf(PodGroupFacts group) {
        return groupStatuses.getOrDefault(group.ref(), group.status());
    }

    /**
     * The changes that add one object to a cache. A cache restores a gang's state from the first status that it sees,
     * so a status in flight comes before the watched one.
     */
    Stream<Change> changesForNewCache(Change facts) {
        return facts instanceof PodGroupFacts group && groupStatuses.containsKey(group.ref())
                ? Stream.of(group.withStatus(statusOf(group)), group)
                : Stream.of(facts);
    }

    /** Makes the cache assume the binds and evictions in flight. */
    void assumeIn(ClusterCache cache, Instant now) {
        binds.forEach((uid, bind) -> cache.pods().resumeBind(uid, bind.node(), bind.queue(), bind.user(), now));
        evictions.forEach(cache.pods()::resumeEviction);
    }
}

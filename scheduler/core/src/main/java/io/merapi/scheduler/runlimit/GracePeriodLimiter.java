package io.merapi.scheduler.runlimit;

import io.merapi.api.runlimit.RunTimeLimit;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.api.runlimit.RunTimeTerms;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Ends the grace period of a terminating pod that outlasts its job's limit on running time. A pod could otherwise run
 * for a year by asking for that much grace and ignoring SIGTERM.
 */
final class GracePeriodLimiter {
    /** How long a terminating pod may go on past its limit, to save its work. */
    private static final Duration GRACE = Duration.ofMinutes(5);

    private final ClusterCache cache;

    GracePeriodLimiter(ClusterCache cache) {
        this.cache = cache;
    }

    void reconcile(Gang gang, CurrentCycle cycle) {
        RunTimeState state = RunTimeState.of(gang);
        Map<String, Instant> before = state.terminatingSince;
        state.terminatingSince = Map.of();
        state.lastRecord = gang.runTime().record() != null ? gang.runTime().record() : state.lastRecord;
        if (gang.pods().count(PodStage.LEAVING) == 0
                || cache.queues().policies().isEmpty()) {
            return;
        }
        var next = new HashMap<String, Instant>();
        for (PodInfo pod : gang.pods().in(PodStage.LEAVING)) {
            Instant goneBy = pod.facts().preemption().deletionDeadline();
            Instant since = before.getOrDefault(pod.ref().uid(), cycle.now());
            if (goneBy == null || !goneBy.isAfter(since.plus(GRACE)) || !goneBy.isAfter(cycle.now())) {
                continue;
            }
            Instant deadline = deadlineOf(gang, pod, since);
            if (deadline != null) {
                Instant end = (deadline.isAfter(since) ? deadline : since).plus(GRACE);
                if (goneBy.isAfter(end) && cycle.isDue(end, gang)) {
                    cycle.add(new Effect.EndGracePeriod(pod.ref(), gang.key()));
                    // The request is repeated then, unless the watch shows that it has worked.
                    since = cycle.now();
                    cycle.isDue(since.plus(GRACE), gang);
                }
            }
            next.put(pod.ref().uid(), since);
        }
        state.terminatingSince = next;
    }

    /** When the pod would have reached its job's limit, had it not been deleted. Null if it has none. */
    private @Nullable Instant deadlineOf(Gang gang, PodInfo pod, Instant terminatingSince) {
        RunTimeRecord current = gang.runTime().record();
        RunTimeRecord atBind = pod.facts().runTime().recordAtBind();
        if (!pod.facts().ours()) {
            return null;
        }
        if (atBind != null) {
            RunTimeRecord last = RunTimeState.of(gang).lastRecord;
            RunTimeLimit limit = last != null ? last.limit() : longestPossible(atBind);
            return atBind.withLimit(limit).deadline(terminatingSince);
        }
        // It was bound as a service's pod, or not by the scheduler. Once it is deleted it is no one's replica.
        QueueInfo queue = cache.queues().named(pod.boundQueue());
        return queue == null || (current == null && !pod.facts().runTime().service())
                ? null
                : queue.policy()
                        .maxRunTime()
                        .filter(max -> !pod.boundAt().isBefore(max.created()))
                        .map(max -> terminatingSince.plus(max.value()))
                        .orElse(null);
    }

    /** The limit may have been raised since the bind, on a PodGroup that went before this process started. */
    private @Nullable RunTimeLimit longestPossible(RunTimeRecord atBind) {
        QueueInfo queue = cache.queues().named(atBind.queue());
        RunTimeTerms terms = queue == null ? atBind.terms() : atBind.terms().raisedTo(RunTimeTerms.of(queue.policy()));
        Duration max = terms.max();
        return max == null ? null : new RunTimeLimit(max, RunTimeLimit.Source.MAX);
    }
}

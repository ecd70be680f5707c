package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.framework.Framework;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Applies {@code nonPreemptable: WithinShare} for one plan. Under it, the protections that a pod's owner can give it
 * hold only while the pods that have them fit in their queue's share.
 */
final class OwnerProtections {
    private final ClusterCache cache;
    private final Framework framework;
    private final VictimCandidateFinder finder;
    private final DisruptionBudgetTracker budgets;
    private final Map<QueueInfo, Boolean> exceedShare = new HashMap<>();

    OwnerProtections(ClusterCache cache, Framework framework, VictimCandidateFinder finder) {
        this.cache = cache;
        this.framework = framework;
        this.finder = finder;
        this.budgets = new DisruptionBudgetTracker(cache, framework);
    }

    /** Whether the pod is under the setting. A new policy ends no run that began before it. */
    static boolean areLimited(PodInfo pod) {
        Assignment assignment = pod.assignment();
        QueueInfo queue = assignment == null ? null : assignment.queue();
        return queue != null
                && queue.policy()
                        .withinShareSince()
                        .filter(since -> !pod.boundAt().isBefore(since))
                        .isPresent();
    }

    /** Whether the pod has a protection from its owner that does not hold against this eviction. */
    boolean areOverridden(PodInfo pod, VictimCandidate candidate) {
        return switch (candidate.reason()) {
            // It was backfilled because it had no such protection, and must not keep reserved capacity by adding one.
            case OVERRUN -> areLimited(pod) && has(pod, candidate.gang());
            case QUEUE_SHARE ->
                areLimited(pod)
                        && has(pod, candidate.gang())
                        && exceedShare.computeIfAbsent(candidate.queue(), this::protectedPodsExceedShare);
            case NODE_RESERVATION, REVOCABLE, PRIORITY, JOB_SHARE -> false;
        };
    }

    private boolean has(PodInfo pod, Gang gang) {
        return framework.protections().byOwner(pod, gang, cache.now()) != null || budgets.covers(pod);
    }

    /** Whether the queue would be above its share even without the pods that are unprotected, leaving or not yet bound. */
    private boolean protectedPodsExceedShare(QueueInfo queue) {
        // The shares are computed on first use, which must not be while pods are left out.
        finder.isAboveShare(queue);
        List<Assignment> unprotected = Stream.concat(
                        cache.pods().aboutToBeFreed(cache.now()).stream(),
                        VictimCandidateFinder.gangsOf(queue)
                                .flatMap(gang -> Stream.concat(
                                        gang.hold().assignments().stream(),
                                        unprotectedPods(gang).stream().map(VictimBundle::assignmentOf))))
                .filter(assignment -> queue.equals(assignment.queue()))
                .toList();
        unprotected.forEach(cache.assignments()::simulateRemove);
        try {
            return finder.isAboveShare(queue);
        } finally {
            unprotected.forEach(cache.assignments()::undoRemove);
        }
    }

    /** One protected pod protects its gang's whole minimum, so the other pods of such a gang count as protected. */
    private List<PodInfo> unprotectedPods(Gang gang) {
        List<PodInfo> pods = gang.pods().in(PodStage.PLACED);
        List<PodInfo> without = pods.stream().filter(pod -> !has(pod, gang)).toList();
        return without.size() == pods.size()
                ? pods
                : without.stream()
                        .filter(gang::canSpare)
                        .limit(gang.extraPods())
                        .toList();
    }
}

package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.AssignmentLedger;
import io.merapi.scheduler.cache.ClaimLedgers;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.framework.EvictionProtections.Protection;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Removes victims from the cache to see what would fit without them, within what their gangs, queues and disruption
 * budgets allow. Closing it puts them all back.
 */
final class SimulatedEviction implements AutoCloseable {
    private record Role(Gang gang, String role) {}

    private final AssignmentLedger assignments;
    private final ClaimLedgers claims;
    private final VictimCandidateFinder victimCandidateFinder;
    private final DisruptionBudgetTracker disruptionBudgetTracker;
    private final QueueInfo preemptor;
    private final boolean obeysProtections;

    /**
     * How many of the evicted bundles each pod is in. It can be two, because a whole gang's bundle includes its extra
     * pods.
     */
    private final Map<PodInfo, Integer> gone = new HashMap<>();

    private final Map<Gang, Integer> goneOfGang = new HashMap<>();
    private final Map<Role, Integer> goneOfRole = new HashMap<>();
    private final Set<VictimBundle> evicted = new LinkedHashSet<>();
    private final Map<VictimBundle, Protection> objections = new HashMap<>();

    SimulatedEviction(
            ClusterCache cache,
            Framework framework,
            VictimCandidateFinder victimCandidateFinder,
            QueueInfo preemptor,
            boolean obeysProtections) {
        this.assignments = cache.assignments();
        this.claims = cache.claims();
        this.victimCandidateFinder = victimCandidateFinder;
        this.disruptionBudgetTracker = new DisruptionBudgetTracker(cache, framework);
        this.preemptor = preemptor;
        this.obeysProtections = obeysProtections;
    }

    List<VictimBundle> evicted() {
        return List.copyOf(evicted);
    }

    boolean has(VictimBundle victimBundle) {
        return evicted.contains(victimBundle);
    }

    /** The protection that has kept the bundle from being evicted, or would have. Null if there is none. */
    @Nullable
    Protection objectionTo(VictimBundle victimBundle) {
        return objections.get(victimBundle);
    }

    boolean metObjections() {
        return !objections.isEmpty();
    }

    /** Evicts the bundle if that is allowed on top of those so far, and says whether it did. */
    boolean tryEvict(VictimBundle victimBundle) {
        List<PodInfo> fresh =
                victimBundle.pods.stream().filter(pod -> !gone.containsKey(pod)).toList();
        if (fresh.isEmpty() || (!victimBundle.severity.whole() && !canSpare(victimBundle.gang, fresh.getFirst()))) {
            return false;
        }
        ResourceVector loss = ResourceVector.NONE;
        Set<Pool> where = new HashSet<>(2);
        for (PodInfo pod : fresh) {
            if (victimBundle.candidate.includes(pod)) {
                // Any pod of a shared claim keeps its devices in use, whichever of them is charged.
                loss = loss.plus(VictimBundle.assignmentOf(pod).request())
                        .max(claims.devicesUsedBy(VictimBundle.assignmentOf(pod)));
                Optional.ofNullable(VictimBundle.assignmentOf(pod).node().pool())
                        .ifPresent(where::add);
            }
        }
        if (!victimCandidateFinder.stillApplies(victimBundle.candidate, loss, where)) {
            return false;
        }
        Protection objection = objection(victimBundle, fresh);
        if (objection != null) {
            objections.put(victimBundle, objection);
        }
        if (objection != null && obeysProtections) {
            return false;
        }
        evict(victimBundle);
        return true;
    }

    /**
     * Evicts without checks. The bundle must have been accepted before, together with at least those that are evicted
     * now.
     */
    void evict(VictimBundle victimBundle) {
        evicted.add(victimBundle);
        for (PodInfo pod : victimBundle.pods) {
            if (gone.merge(pod, 1, Integer::sum) == 1) {
                count(victimBundle.gang, pod, 1);
                assignments.simulateRemove(VictimBundle.assignmentOf(pod));
            }
        }
    }

    void reprieve(VictimBundle victimBundle) {
        evicted.remove(victimBundle);
        for (PodInfo pod : victimBundle.pods) {
            if (gone.compute(pod, (_, bundles) -> bundles == null || bundles == 1 ? null : bundles - 1) == null) {
                count(victimBundle.gang, pod, -1);
                assignments.undoRemove(VictimBundle.assignmentOf(pod));
            }
        }
    }

    @Override
    public void close() {
        evicted().forEach(this::reprieve);
    }

    private @Nullable Protection objection(VictimBundle victimBundle, List<PodInfo> fresh) {
        Protection own = victimBundle.protectedBy;
        if (own != null && own.until() == null) {
            return own;
        }
        // A guarantee is kept on the nodes that its queue may use, which booked nodes are not.
        String guarantee =
                victimBundle.candidate.reason() == PreemptionReason.NODE_RESERVATION ? null : guarantee(fresh);
        if (guarantee != null) {
            return new Protection(guarantee, null, false);
        }
        String budget = disruptionBudgetTracker.objection(
                victimBundle.severity.overridesOwner()
                        ? fresh.stream()
                                .filter(pod -> !OwnerProtections.areLimited(pod))
                                .toList()
                        : fresh);
        return budget != null ? new Protection(budget, null, true) : own;
    }

    private void count(Gang gang, PodInfo pod, int sign) {
        goneOfGang.merge(gang, sign, Integer::sum);
        if (!gang.minimum().roles().isEmpty()) {
            goneOfRole.merge(new Role(gang, pod.facts().role()), sign, Integer::sum);
        }
        disruptionBudgetTracker.spend(pod, sign);
    }

    private boolean canSpare(Gang gang, PodInfo pod) {
        String role = pod.facts().role();
        return goneOfGang.getOrDefault(gang, 0) < gang.extraPods()
                && goneOfRole.getOrDefault(new Role(gang, role), 0) < gang.extraPods(role);
    }

    /**
     * The guarantee that evicting the pods would break, or null. A whole gang may have pods in several queues, and each
     * queue keeps its own. Under nonPreemptable: WithinShare, a queue that is above its guarantee may fall below it.
     * Otherwise one large gang would be safe for good. Placement still keeps the guaranteed amount free for the queue.
     */
    private @Nullable String guarantee(List<PodInfo> pods) {
        Map<QueueInfo, ResourceVector> losses = new LinkedHashMap<>(0);
        for (PodInfo pod : pods) {
            for (QueueInfo queue = VictimBundle.assignmentOf(pod).queue(); queue != null; queue = queue.parent()) {
                if (!queue.guarantee().isZero() && !preemptor.pathToRoot().contains(queue)) {
                    losses.merge(queue, VictimBundle.assignmentOf(pod).request(), ResourceVector::plus);
                }
            }
        }
        boolean mayFallBelow = !losses.isEmpty() && pods.stream().allMatch(OwnerProtections::areLimited);
        for (var each : losses.entrySet()) {
            QueueInfo queue = each.getKey();
            ResourceVector used = queue.usage().used();
            ResourceVector left = used.minus(each.getValue());
            if (each.getValue()
                    .positiveResources()
                    .anyMatch(resource -> mayFallBelow
                            ? used.get(resource) <= queue.guarantee().get(resource)
                            : left.get(resource) < queue.guarantee().get(resource))) {
                return "the guarantee of queue \"" + queue.name() + "\"";
            }
        }
        return null;
    }
}

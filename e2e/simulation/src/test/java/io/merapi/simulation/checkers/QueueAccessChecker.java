package io.merapi.simulation.checkers;

import io.fabric8.kubernetes.api.model.Namespace;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.Queue;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.placement.PodPlacements;
import io.merapi.simulation.placement.QueueAccessRules;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Checks each bind against the QueuePolicies that the replica has seen. Only a gang that was already running in the
 * queue may get a pod that they refuse, and only up to its minimum.
 */
final class QueueAccessChecker {
    private final BindAndEvictionChecker seen;

    /** For each group in the present plan, whether it ran in its queue before the plan. */
    private final Map<String, Boolean> ranBefore = new HashMap<>();

    /** Each group's name, with each class that a pod of it has had on a node. */
    private final Set<List<String>> startedClasses = new HashSet<>();

    QueueAccessChecker(BindAndEvictionChecker seen) {
        this.seen = seen;
    }

    void watched(ObjectView pod) {
        if (!pod.node().isEmpty()) {
            startedClasses.add(List.of(pod.group(), pod.priorityClass()));
        }
    }

    void beginPlan() {
        ranBefore.clear();
    }

    /** To be called before the bind is counted. */
    void check(ObjectView pod, ObjectView group, PodPlacements placements) {
        var rules = new QueueAccessRules(seen.all(QueuePolicy.class), seen.all(Queue.class), seen.all(Namespace.class));
        String queue = group.queue();
        boolean replaces = ranBefore.computeIfAbsent(group.name(), _ -> runsInItsQueue(group, placements))
                && seen.stayingPods(group).filter(other -> !other.isFinished()).count() < group.minMember();
        InvariantViolation.throwUnless(
                replaces || (rules.admitsNamespace(queue) && rules.allowsClass(queue, group.priorityClass())),
                () -> pod + " gets around a policy of queue " + queue + " on its namespace or its group's class");
        InvariantViolation.throwUnless(
                rules.allowsClass(queue, pod.priorityClass())
                        || (replaces && startedClasses.contains(List.of(group.name(), pod.priorityClass()))),
                () -> pod + " gets around a policy of queue " + queue + " on its own class");
        startedClasses.add(List.of(group.name(), pod.priorityClass()));
    }

    /** The record has no queue for a pod that came with its node. */
    private static boolean runsInItsQueue(ObjectView group, PodPlacements placements) {
        return placements.placed().stream()
                .anyMatch(placed -> placed.group().equals(group.name())
                        && (placed.queue().equals(group.queue())
                                || placed.queue().isEmpty()));
    }
}

package io.merapi.simulation.checkers;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.Queue;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.placement.PodPlacements;
import io.merapi.simulation.placement.QueueChargeRecord;
import io.merapi.simulation.placement.UserLimitRules;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Checks each bind against the limits per user that the replica has seen. A running gang may replace a lost pod past a
 * limit, but only if the limits have changed since the gang's first bind.
 */
final class UserLimitChecker {
    private final BindAndEvictionChecker seen;
    private final QueueChargeRecord charges;

    /** For each group, the policies and the tree of queues when this replica last started it. */
    private final Map<String, List<JsonNode>> startedUnder = new HashMap<>();

    UserLimitChecker(BindAndEvictionChecker seen, QueueChargeRecord charges) {
        this.seen = seen;
        this.charges = charges;
    }

    /** To be called before the bind is counted. */
    void check(ObjectView pod, ObjectView node, ObjectView group, PodPlacements placements) {
        List<JsonNode> rules = Stream.concat(
                        seen.all(QueuePolicy.class).values().stream().map(ObjectView::spec),
                        seen.all(Queue.class).values().stream()
                                .map(queue -> queue.spec().path("parent")))
                .toList();
        long running =
                seen.stayingPods(group).filter(other -> !other.isFinished()).count();
        if (running == 0) {
            startedUnder.put(group.name(), rules);
        }
        if (running >= group.minMember() || rules.equals(startedUnder.get(group.name()))) {
            new UserLimitRules(seen.all(QueuePolicy.class), placements, charges)
                    .exceeded(group, pod.request().cpus())
                    .ifPresent(policy -> {
                        throw new InvariantViolation(pod + " takes its user past the limits of " + policy);
                    });
        }
        charges.recordOwner(pod, node.name(), group);
    }
}

package io.merapi.scheduler.binding;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.preemption.PreemptionState;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** The checks, made just before a bind, of whether pods that have assignments may be bound now. */
final class BindChecks {
    private BindChecks() {}

    /**
     * Whether the node has the capacity for the assignment now. A preemptor is assigned capacity that its victims still
     * use. Other preemptors' assignments do not count against it, since they make the same check before they bind.
     */
    static boolean isFreeNow(Assignment assignment) {
        NodeInfo node = assignment.node();
        if (node.sharesCardWithOwnVictim(assignment)) {
            return false;
        }
        if (assignment.hasVgpus()
                && PreemptionState.of(requireNonNull(assignment.gang())).pending() != null
                && node.cardsWith(other -> other.equals(assignment) || other.state() == Assignment.State.BOUND)
                        .wouldRefuse(assignment.booking())) {
            return false;
        }
        return (node.used().fitsIn(node.allocatable()) && !node.cards().isOverbooked(assignment.booking()))
                || node.fitTogether(assignment::equals, other -> switch (other.state()) {
                    case BOUND -> true;
                    case HELD ->
                        Objects.equals(other.gang(), assignment.gang())
                                || PreemptionState.of(requireNonNull(other.gang()))
                                                .pending()
                                        == null;
                    case RESERVED -> false;
                });
    }

    /**
     * The capability is checked again, because the queue may still be charged for victims, or its spec or its other
     * pods may have changed since placement.
     */
    static boolean isWithinCapability(Gang gang, List<PodInfo> assigned) {
        QueueInfo queue = gang.queue();
        if (queue == null) {
            return true;
        }
        ResourceVector asked = assigned.stream()
                .map(pod -> requireNonNull(pod.assignment()).request())
                .reduce(ResourceVector.NONE, ResourceVector::plus);
        return queue.isWithinCapability(
                asked, each -> each.usage().used().minus(each.usage().held()).plus(asked));
    }

    /**
     * Some pods may be bound before the rest if they make up the minimum, and no pod's node depends on where the others
     * go.
     */
    static boolean mayBindWithoutTheRest(Gang gang, List<PodInfo> some, List<PodInfo> assigned) {
        if (some.size() == assigned.size()) {
            return true;
        }
        Map<String, Long> byRole =
                some.stream().collect(Collectors.groupingBy(pod -> pod.facts().role(), Collectors.counting()));
        return gang.missing(PodStage.PLACED)
                        .less(some.size(), role -> byRole.getOrDefault(role, 0L))
                        .isMet()
                && assigned.stream()
                        .map(pod -> pod.podSetKey().constraints())
                        .allMatch(constraints -> constraints.subGroup() == null
                                && constraints.selectedBy().isEmpty());
    }
}

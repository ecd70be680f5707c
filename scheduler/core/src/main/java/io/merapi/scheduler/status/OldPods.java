package io.merapi.scheduler.status;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;
import java.util.Set;

/**
 * Tells whether a rolling update waits for what its own old pods have. If it waits for anything else, advice to stop them
 * would take the service down and start nothing.
 */
final class OldPods {
    private OldPods() {}

    /** Only the gang's own queue is searched, so that the cost does not grow with the cluster. */
    static boolean areInTheWay(Gang gang, WaitReason reason, Framework framework) {
        QueueInfo queue = gang.queue();
        if (queue == null) {
            return false;
        }
        List<Assignment> old = queue.activeGangs().stream()
                .filter(gang::isOtherReplicaSetOfSameDeployment)
                .flatMap(other -> other.assignments().stream())
                .toList();
        return gang.pods().waiting().keySet().stream().map(PodSetKey::shape).anyMatch(shape -> switch (reason.code()) {
            case NOT_ENOUGH_RESOURCES, PLACEMENT_RULES -> wouldLeaveRoom(old, shape, framework);
            case QUEUE_AT_CAPABILITY, USER_AT_LIMIT, GUARANTEED_TO_OTHERS, HELD_FOR_OTHERS ->
                useEachResource(old, shape);
            default -> false;
        });
    }

    /** Whether a new pod would fit on one of their nodes without them. Holds do not count: they may be its own. */
    private static boolean wouldLeaveRoom(List<Assignment> old, Shape pod, Framework framework) {
        Set<Assignment> gone = Set.copyOf(old);
        return old.stream().map(Assignment::node).distinct().anyMatch(node -> {
            NodeClass nodeClass = node.nodeClass();
            ResourceVector kept = node.requestedWithoutDevices(
                    other -> other.state() == Assignment.State.BOUND && !other.isLeaving() && !gone.contains(other));
            return nodeClass != null
                    && framework.filterReason(pod, nodeClass) == null
                    && pod.request().fitsIn(node.allocatable().minus(kept));
        });
    }

    /** The reason does not say which resource is at its limit, so they must have some of each that the pod asks for. */
    private static boolean useEachResource(List<Assignment> old, Shape pod) {
        ResourceVector used = old.stream().map(Assignment::request).reduce(ResourceVector.NONE, ResourceVector::plus);
        return pod.request().positiveResources().allMatch(resource -> used.get(resource) > 0);
    }
}

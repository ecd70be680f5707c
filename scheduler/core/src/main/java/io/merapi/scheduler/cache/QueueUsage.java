package io.merapi.scheduler.cache;

import io.merapi.scheduler.resources.ResourceVector;

/**
 * What is charged to a queue.
 *
 * @param used the resources of its bound pods and of its held assignments
 * @param held the part of {@code used} that is only held
 * @param awaitingPods the minResources of enqueued groups that have not created the pods for them yet
 * @param awaitingCapacity the minResources of enqueued groups whose pods wait for capacity
 * @param elastic what groups use beyond their minResources
 */
public record QueueUsage(
        ResourceVector used,
        ResourceVector held,
        ResourceVector awaitingPods,
        ResourceVector awaitingCapacity,
        ResourceVector elastic) {
    public static final QueueUsage ZERO = ofInqueue(ResourceVector.NONE, ResourceVector.NONE, ResourceVector.NONE);

    public static QueueUsage ofInqueue(ResourceVector promised, ResourceVector queued, ResourceVector elastic) {
        return new QueueUsage(ResourceVector.NONE, ResourceVector.NONE, promised, queued, elastic);
    }

    static QueueUsage ofHeld(ResourceVector held) {
        return new QueueUsage(ResourceVector.NONE, held, ResourceVector.NONE, ResourceVector.NONE, ResourceVector.NONE);
    }

    static QueueUsage of(Assignment assignment) {
        return new QueueUsage(
                assignment.request(),
                assignment.state == Assignment.State.HELD ? assignment.request() : ResourceVector.NONE,
                ResourceVector.NONE,
                ResourceVector.NONE,
                ResourceVector.NONE);
    }

    /** The minResources of enqueued groups that are not in use yet. Volcano calls this inqueue. */
    public ResourceVector inqueue() {
        return awaitingPods.plus(awaitingCapacity);
    }

    QueueUsage plus(QueueUsage other, int sign) {
        return new QueueUsage(
                used.plus(other.used, sign),
                held.plus(other.held, sign),
                awaitingPods.plus(other.awaitingPods, sign),
                awaitingCapacity.plus(other.awaitingCapacity, sign),
                elastic.plus(other.elastic, sign));
    }
}

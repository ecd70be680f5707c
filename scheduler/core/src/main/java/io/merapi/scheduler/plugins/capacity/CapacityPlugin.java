package io.merapi.scheduler.plugins.capacity;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.PluginDefinition;
import io.merapi.scheduler.framework.PluginFactory;
import io.merapi.scheduler.framework.QueueOrderKey;
import io.merapi.scheduler.framework.QueueOrderPlugin;
import io.merapi.scheduler.framework.ReclaimPlugin;
import io.merapi.scheduler.framework.ReclaimRequest;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Each queue deserves what its {@code spec.deserved} says, and may borrow what other queues leave unused. Resources
 * that the spec does not name are not counted.
 */
public record CapacityPlugin(CapacitySettings settings) implements QueueOrderPlugin, ReclaimPlugin {
    public static final PluginDefinition<PluginFactory> DEFINITION =
            PluginDefinition.hierarchical("capacity", CapacitySettings::parse);

    @Override
    public int compareQueues(QueueOrderKey a, QueueOrderKey b) {
        int order =
                Integer.compare(b.queue().spec().priority(), a.queue().spec().priority());
        if (order != 0 || a.queue().equals(b.queue())) {
            return order;
        }
        QueueInfo first = topDistinctAncestor(a.queue(), b.queue());
        QueueInfo second = topDistinctAncestor(b.queue(), a.queue());
        order = Double.compare(share(first), share(second));
        return order != 0
                ? order
                : Boolean.compare(first.deserved().isEmpty(), second.deserved().isEmpty());
    }

    @Override
    public boolean dependsOnOtherQueues() {
        return true;
    }

    @Override
    public int precedence() {
        return 300;
    }

    @Override
    public boolean appliesTo(QueueInfo reclaimer, QueueInfo victim) {
        return Stream.concat(queuesToCheck(reclaimer, victim), queuesToCheck(victim, reclaimer))
                .anyMatch(queue -> !queue.deserved().isEmpty());
    }

    @Override
    public boolean mayReclaim(ReclaimRequest request, QueueInfo victim, ResourceVector more) {
        return queuesToCheck(request.reclaimer(), victim)
                .anyMatch(queue -> resourcesWithDeserved(queue, request.requested())
                                .findAny()
                                .isPresent()
                        && resourcesWithDeserved(queue, request.requested())
                                .noneMatch(resource -> exceedsDeserved(queue, resource, more)));
    }

    @Override
    public boolean isReclaimable(
            ReclaimRequest request,
            QueueInfo victim,
            ResourceVector loss,
            Collection<Pool> where,
            ResourceVector reserved) {
        return queuesToCheck(victim, request.reclaimer())
                .allMatch(queue -> resourcesWithDeserved(queue, loss).findAny().isEmpty()
                        || resourcesWithDeserved(queue, loss)
                                .anyMatch(resource -> exceedsDeserved(queue, resource, reserved)));
    }

    /**
     * Always true: a pod that uses none of the deserved resources is reclaimable, whatever the rest of its queue uses.
     */
    @Override
    public boolean mayHaveReclaimable(ReclaimRequest request, QueueInfo victim, ResourceVector reserved) {
        return true;
    }

    /** The queue, and up to {@code ancestorReclaimLevel} of its ancestors that are not also ancestors of the other. */
    private Stream<QueueInfo> queuesToCheck(QueueInfo queue, QueueInfo other) {
        return Stream.concat(
                Stream.of(queue), distinctPath(queue, other).stream().skip(1).limit(settings.ancestorLevels()));
    }

    /** The queue's highest ancestor that is not an ancestor of the other, or the queue itself. */
    private QueueInfo topDistinctAncestor(QueueInfo queue, QueueInfo other) {
        List<QueueInfo> distinct = distinctPath(queue, other);
        return distinct.isEmpty() ? queue : distinct.getLast();
    }

    private List<QueueInfo> distinctPath(QueueInfo queue, QueueInfo other) {
        return settings.hierarchy() ? queue.pathToCommonAncestor(other) : List.of(queue);
    }

    private static IntStream resourcesWithDeserved(QueueInfo queue, ResourceVector amounts) {
        return amounts.positiveResources().filter(queue.deserved()::containsKey);
    }

    private static boolean exceedsDeserved(QueueInfo queue, int resource, ResourceVector more) {
        return ResourceVector.sum(queue.usage().used().get(resource), more.get(resource))
                > queue.deserved().getOrDefault(resource, 0L);
    }

    /** The largest ratio of used to deserved over the resources. It is 1 for a queue that deserves nothing. */
    private static double share(QueueInfo queue) {
        return queue.deserved().entrySet().stream()
                .filter(deserved -> deserved.getValue() > 0)
                .mapToDouble(deserved -> (double) queue.usage().used().get(deserved.getKey()) / deserved.getValue())
                .max()
                .orElse(1);
    }
}

package io.merapi.scheduler.plugins.capacity;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.framework.QueueOrderKey;
import io.merapi.scheduler.framework.QueueOrderPlugin;
import io.merapi.scheduler.framework.ReclaimPlugin;
import io.merapi.scheduler.framework.ReclaimRequest;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Each queue deserves what its spec says, and borrows beyond that what others leave. A resource that it does not name is not counted. */
public record CapacityPlugin(PluginSettings.Capacity settings) implements QueueOrderPlugin, ReclaimPlugin {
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
    public boolean appliesTo(QueueInfo preemptor, QueueInfo victim) {
        return Stream.concat(queuesToCheck(preemptor, victim), queuesToCheck(victim, preemptor))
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

    /** A pod may use none of what its queue deserves, though the queue's other pods do. */
    @Override
    public boolean mayHaveReclaimable(ReclaimRequest request, QueueInfo victim, ResourceVector reserved) {
        return true;
    }

    /** The queue, and those of its ancestors that have a say and are not the other's too. */
    private Stream<QueueInfo> queuesToCheck(QueueInfo queue, QueueInfo other) {
        return Stream.concat(
                Stream.of(queue), distinctLineage(queue, other).stream().skip(1).limit(settings.ancestorLevels()));
    }

    /** The part of the queue's lineage that stands against the other: its highest ancestor that is not the other's. */
    private QueueInfo topDistinctAncestor(QueueInfo queue, QueueInfo other) {
        List<QueueInfo> unshared = distinctLineage(queue, other);
        return unshared.isEmpty() ? queue : unshared.getLast();
    }

    private List<QueueInfo> distinctLineage(QueueInfo queue, QueueInfo other) {
        return settings.hierarchy() ? queue.pathToCommonAncestor(other) : List.of(queue);
    }

    private static IntStream resourcesWithDeserved(QueueInfo queue, ResourceVector resourceVector) {
        return resourceVector.positiveResources().filter(queue.deserved()::containsKey);
    }

    private static boolean exceedsDeserved(QueueInfo queue, int resource, ResourceVector more) {
        return ResourceVector.sum(queue.usage().used().get(resource), more.get(resource))
                > queue.deserved().getOrDefault(resource, 0L);
    }

    /** A queue that deserves nothing counts as having just what it deserves. */
    private static double share(QueueInfo queue) {
        return queue.deserved().entrySet().stream()
                .filter(deserved -> deserved.getValue() > 0)
                .mapToDouble(deserved -> (double) queue.usage().used().get(deserved.getKey()) / deserved.getValue())
                .max()
                .orElse(1);
    }
}

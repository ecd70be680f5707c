package io.merapi.scheduler.config;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How past use orders queues and users.
 *
 * @param halfLife the time after which use counts half
 * @param targetQueues the queues that are ordered by past use, or empty for all
 * @param resource the resource whose use counts. If null, GPUs count for a gang that needs GPUs, and CPU for any other
 * @param resourceByQueue what replaces {@code resource} between the users of a queue
 * @param enqueueGate whether the gangs of a user who has a fair share of the queue are kept from being enqueued
 */
public record PastUseSettings(
        Duration halfLife,
        Set<String> targetQueues,
        @Nullable String resource,
        Map<String, String> resourceByQueue,
        boolean enqueueGate) {
    public boolean appliesTo(String queue) {
        return targetQueues.isEmpty() || targetQueues.contains(queue);
    }

    /** The resource by which the users of the queue are compared, if the configuration names one. */
    public Optional<String> resourceForUsersOf(String queue) {
        return Optional.ofNullable(resourceByQueue.getOrDefault(queue, resource));
    }
}

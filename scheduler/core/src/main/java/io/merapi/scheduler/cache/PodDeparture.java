package io.merapi.scheduler.cache;

import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A bound pod has ended or been deleted, which freed its resources.
 *
 * @param queue the queue that it was charged to, if any
 * @param since when it was bound
 */
public record PodDeparture(Pool pool, @Nullable QueueInfo queue, ResourceVector request, Instant since) {}

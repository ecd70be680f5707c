package io.merapi.scheduler.model;

import io.merapi.scheduler.resources.Amounts;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A bound pod has given its room back.
 *
 * @param queue the one that it was charged to, if any
 * @param since when it was bound
 */
public record Departure(Pool pool, @Nullable QueueAccount queue, Amounts request, Instant since) {}

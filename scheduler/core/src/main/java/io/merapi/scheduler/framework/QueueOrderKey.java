package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;

/**
 * The values by which a queue is ordered. They cover only the resources and pools that its next gang would use.
 *
 * @param underShare whether the queue uses less than it deserves of each of those resources
 * @param dominantShare the largest fraction of any of them that the queue uses
 */
public record QueueOrderKey(
        QueueInfo queue, ResourceVector requested, List<Pool> pools, boolean underShare, double dominantShare) {}

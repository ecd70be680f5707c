package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.facts.podgroup.TimingAndEvictionAnnotations;
import java.time.Instant;

/**
 * The values by which a gang is ordered within its queue. They are copied from the gang, so that they do not change
 * while the key is in a sorted set.
 *
 * @param ready whether the gang's minimum already has nodes
 * @param dominantShare the largest fraction of any resource of the cluster that the gang uses
 */
public record JobOrderKey(
        Gang gang,
        int priority,
        boolean ready,
        double dominantShare,
        Instant created,
        TimingAndEvictionAnnotations hints) {}

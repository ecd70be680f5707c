package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.facts.podgroup.TimingAndEvictionAnnotations;
import java.time.Instant;

/**
 * A gang's claim to go next within its queue, frozen so that it can be kept in order.
 *
 * @param ready whether its minimum has room
 * @param dominantShare its largest fraction of any resource in the cluster
 */
public record JobOrderKey(
        Gang gang,
        int priority,
        boolean ready,
        double dominantShare,
        Instant created,
        TimingAndEvictionAnnotations hints) {}

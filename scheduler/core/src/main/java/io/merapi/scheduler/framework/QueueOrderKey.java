package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.QueueInfo;

/**
 * A queue's claim to go next, for the resources and pools that its next gang would use.
 *
 * @param underShare whether it has less than it deserves of each of those resources
 * @param dominantShare its largest fraction of any of them
 */
public record QueueOrderKey(QueueInfo queue, boolean underShare, double dominantShare) {}

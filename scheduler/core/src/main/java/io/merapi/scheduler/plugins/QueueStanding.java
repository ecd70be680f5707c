package io.merapi.scheduler.plugins;

import io.merapi.scheduler.model.QueueAccount;

/**
 * A queue's claim to go next, for the resources and pools that its next gang would use.
 *
 * @param underShare whether it has less than it deserves of each of those resources
 * @param use its largest fraction of any of them
 */
public record QueueStanding(QueueAccount queue, boolean underShare, double use) {}

package io.merapi.scheduler.feature;

import io.merapi.scheduler.cache.ClusterEvent;
import java.util.Set;

/**
 * What a feature does after any of some events, like kube-scheduler's ClusterEventWithHint. It usually requeues the
 * gangs that the feature has blocked. The handler runs once, however many of the events have occurred since it last
 * ran.
 */
public record EventHandler(Set<ClusterEvent> events, Runnable handler) {}

package io.merapi.scheduler.config;

import java.time.Duration;

/**
 * Which volume checks are on, and how they behave.
 *
 * @param binding whether unbound claims are matched to volumes, like kube-scheduler's VolumeBinding
 * @param zones whether a volume's zone labels must match the node, like VolumeZone
 * @param limits whether a node's attach limits count, like NodeVolumeLimits
 * @param timeout how long a gang waits for its claims to be bound
 * @param weight the weight of the volume score
 */
public record VolumeSettings(boolean binding, boolean zones, boolean limits, Duration timeout, int weight) {
    static final VolumeSettings UNCHECKED = new VolumeSettings(false, false, false, Duration.ofMinutes(10), 1);
}

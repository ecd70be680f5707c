package io.merapi.scheduler.framework;

import io.merapi.scheduler.facts.podgroup.TimingAndEvictionAnnotations;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Decides how long a gang may wait before it counts as starving, and nodes are reserved for it.
 *
 * <p>The first plugin in file order that does not return null decides; then {@code reservation.after}. It has no
 * switch.
 */
public non-sealed interface StarvationPlugin extends Plugin {
    @Nullable
    Duration starvationThreshold(TimingAndEvictionAnnotations annotations);
}

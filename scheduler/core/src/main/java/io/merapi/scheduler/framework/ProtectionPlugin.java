package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.framework.EvictionProtections.Protection;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Protects pods from eviction. Each method returns null, or false, if the plugin has no objection.
 *
 * <p>One protection is enough, from any tier. It has no switch: a plugin protects for as long as it is listed.
 */
public non-sealed interface ProtectionPlugin extends Plugin {
    /** Protects the pod from every eviction, even the release of a gang that was only partly bound. */
    default @Nullable Protection unconditionalProtection(PodFacts pod) {
        return null;
    }

    /** Protects the pod from preemption, reclaim and descheduling, because its owner asks for that. */
    default @Nullable Protection protection(PodInfo pod, Instant now) {
        return null;
    }

    /** Whether the victims, taken together, must respect PodDisruptionBudgets. */
    default boolean honorsDisruptionBudgets() {
        return false;
    }
}

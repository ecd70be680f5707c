package io.merapi.scheduler.framework;

import io.merapi.api.Keys;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.facts.PodFacts;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Says what protects a pod from eviction: the {@link ProtectionPlugin}s, and the rules that hold under any
 * configuration.
 */
public final class EvictionProtections {
    /**
     * A reason why a pod may not be evicted.
     *
     * @param protectedBy the rest of a sentence that ends in "protected by", such as "the conformance plugin"
     * @param until when the protection ends by itself, or null if it does not
     */
    public record Protection(String protectedBy, @Nullable Instant until) {}

    private final List<ProtectionPlugin> plugins;

    EvictionProtections(PluginInstances instances) {
        this.plugins = instances.collect(ProtectionPlugin.class);
    }

    public boolean honorsDisruptionBudgets() {
        return plugins.stream().anyMatch(ProtectionPlugin::honorsDisruptionBudgets);
    }

    /**
     * What protects the pod from every eviction, even the release of a gang that was only partly bound. Null if nothing
     * does.
     */
    public @Nullable Protection unconditional(PodFacts pod) {
        if (!pod.ours()) {
            return new Protection("belonging to another scheduler", null);
        }
        return first(plugin -> plugin.unconditionalProtection(pod));
    }

    /**
     * What protects the pod from preemption, reclaim and descheduling, or null. PodDisruptionBudgets are not checked
     * here, because they depend on the other victims.
     */
    public @Nullable Protection of(PodInfo pod, Gang gang, Instant now) {
        Protection unconditional = unconditional(pod.facts());
        if (unconditional != null) {
            return unconditional;
        }
        if (!pod.facts().preemption().preemptable() || !gang.annotations().preemptable()) {
            return new Protection(Keys.PREEMPTABLE + ": false", null);
        }
        Protection byPlugin = first(plugin -> plugin.protection(pod, now));
        if (byPlugin != null) {
            return byPlugin;
        }
        return refusal(pod, now);
    }

    /** What protects the pod even from being evicted off the nodes of a NodeReservation, or null. */
    public @Nullable Protection fromNodeReservation(PodInfo pod, Instant now) {
        Protection unconditional = unconditional(pod.facts());
        return unconditional != null ? unconditional : refusal(pod, now);
    }

    private static @Nullable Protection refusal(PodInfo pod, Instant now) {
        PodInfo.WriteFailure failed = pod.evictionFailure();
        return failed != null && now.isBefore(failed.retryAt())
                ? new Protection("the API server's refusal to evict them", failed.retryAt())
                : null;
    }

    private @Nullable Protection first(Function<ProtectionPlugin, @Nullable Protection> ask) {
        for (ProtectionPlugin plugin : plugins) {
            Protection protection = ask.apply(plugin);
            if (protection != null) {
                return protection;
            }
        }
        return null;
    }
}

package io.merapi.scheduler.framework;

import io.merapi.api.Keys;
import io.merapi.api.queuepolicy.EffectivePolicy.Rule;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.facts.PodFacts;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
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
     * @param ownersChoice whether whoever creates a pod can give it this protection
     */
    public record Protection(String protectedBy, @Nullable Instant until, boolean ownersChoice) {
        /** The one that ends later, or the first in a tie. Null stands for no protection. */
        public static @Nullable Protection longer(@Nullable Protection one, @Nullable Protection other) {
            if (one == null || other == null) {
                return one == null ? other : one;
            }
            return other.end().isAfter(one.end()) ? other : one;
        }

        /** {@link Instant#MAX} if it does not end by itself. */
        public Instant end() {
            return until == null ? Instant.MAX : until;
        }
    }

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
            return new Protection("belonging to another scheduler", null, false);
        }
        return first(plugin -> plugin.unconditionalProtection(pod));
    }

    /**
     * What protects the pod from preemption, reclaim and descheduling, or null. Of several protections it is the one
     * that lasts longest. PodDisruptionBudgets are not checked here, because they depend on the other victims.
     */
    public @Nullable Protection of(PodInfo pod, Gang gang, Instant now) {
        return Protection.longer(
                Protection.longer(byCluster(pod, now), byOwner(pod, gang, now)), minimumRun(pod, gang, now));
    }

    /** The part of {@link #of} that the pod's owner has no say in, except for the {@link #minimumRun}. */
    public @Nullable Protection byCluster(PodInfo pod, Instant now) {
        Protection unconditional = unconditional(pod.facts());
        if (unconditional != null && !unconditional.ownersChoice()) {
            return unconditional;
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
                ? new Protection("the API server's refusal to evict them", failed.retryAt(), false)
                : null;
    }

    /** The part of {@link #of} that whoever creates a pod can give it. */
    public @Nullable Protection byOwner(PodInfo pod, Gang gang, Instant now) {
        Protection unconditional = unconditional(pod.facts());
        if (unconditional != null && unconditional.ownersChoice()) {
            return unconditional;
        }
        if (!pod.facts().preemption().preemptable() || !gang.annotations().preemptable()) {
            return new Protection(Keys.PREEMPTABLE + ": false", null, true);
        }
        return first(plugin -> plugin.protection(pod, now));
    }

    /**
     * The runTime.protected of the queue that the pod was bound in, while it lasts. It counts from the start of the
     * gang's run or of the pod, whichever was first, so neither a new pod nor a new PodGroup renews it.
     */
    public @Nullable Protection minimumRun(PodInfo pod, Gang gang, Instant now) {
        Assignment assignment = pod.assignment();
        QueueInfo queue = assignment == null ? null : assignment.queue();
        Rule<Duration> rule =
                queue == null ? null : queue.policy().protectedRunTime().orElse(null);
        if (rule == null) {
            return null;
        }
        Instant gangStart = gang.lifecycle().startedAt();
        Instant start = gangStart != null && gangStart.isBefore(pod.boundAt()) ? gangStart : pod.boundAt();
        Instant until = start.truncatedTo(ChronoUnit.SECONDS).plus(rule.value());
        return now.isBefore(until) ? new Protection("runTime.protected of " + rule.title(), until, false) : null;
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

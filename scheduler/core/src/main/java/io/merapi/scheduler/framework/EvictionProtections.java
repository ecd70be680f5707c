package io.merapi.scheduler.framework;

import io.merapi.api.Keys;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.pod.PodPreemptionFacts;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What keeps a pod from being evicted. One veto is enough, from any tier. */
public record EvictionProtections(boolean conformance, boolean cooldowns, boolean honorsDisruptionBudgets) {
    /**
     * A veto.
     *
     * @param protectedBy worded to follow "protected by"
     * @param until when it ends by itself, if it does
     */
    public record Protection(String protectedBy, @Nullable Instant until) {}

    static EvictionProtections of(SchedulerConfig config) {
        return new EvictionProtections(
                config.plugin(PluginSettings.Conformance.class).isPresent(),
                config.plugin(PluginSettings.Cdp.class).isPresent(),
                config.plugin(PluginSettings.Pdb.class).isPresent());
    }

    /** Against every eviction, also that of a gang which never became whole. */
    public @Nullable Protection unconditional(PodFacts pod) {
        if (!pod.ours()) {
            return new Protection("belonging to another scheduler", null);
        }
        return conformance
                        && (pod.ref().namespace().equals("kube-system")
                                || pod.priorityClass().equals("system-cluster-critical")
                                || pod.priorityClass().equals("system-node-critical"))
                ? new Protection("the conformance plugin", null)
                : null;
    }

    /** Budgets are left out: they depend on who else goes. */
    public @Nullable Protection of(PodInfo pod, Gang gang, Instant now) {
        Protection absolute = unconditional(pod.facts());
        PodPreemptionFacts podPreemptionFacts = pod.facts().preemption();
        PodInfo.WriteFailure failed = pod.evictionFailure();
        if (absolute != null) {
            return absolute;
        }
        if (!podPreemptionFacts.preemptable() || !gang.hints().preemptable()) {
            return new Protection(Keys.PREEMPTABLE + ": false", null);
        }
        if (cooldowns
                && podPreemptionFacts.cooldown() != null
                && now.isBefore(pod.boundAt().plus(podPreemptionFacts.cooldown()))) {
            return new Protection(Keys.COOLDOWN_TIME, pod.boundAt().plus(podPreemptionFacts.cooldown()));
        }
        return failed != null && now.isBefore(failed.retryAt())
                ? new Protection("the API server's refusal to evict them", failed.retryAt())
                : null;
    }
}

package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.ResolvedPodConstraints;
import io.merapi.scheduler.config.SchedulerConfig.PluginSwitch;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Consumer;

/**
 * The part of {@link Framework} that runs the {@link PerNodePlugin}s, and works out from their scopes which pods need
 * them.
 */
final class PerNodePluginRunner {
    private final List<PerNodeFilterPlugin> filters;
    private final List<PerNodeScorePlugin> scores;

    /** Includes the filters that are switched off, since their events still concern features such as descheduling. */
    private final List<PerNodeFilterPlugin> listedFilters;

    private final boolean everyPodInScope;
    private final List<BiPredicate<Gang, PodSetKey>> scopeTests;

    PerNodePluginRunner(PluginInstances plugins) {
        filters = plugins.collect(PerNodeFilterPlugin.class, PluginSwitch.PREDICATE);
        scores = plugins.collect(PerNodeScorePlugin.class, PluginSwitch.NODE_ORDER);
        listedFilters = plugins.collect(PerNodeFilterPlugin.class);
        List<PodScope> scopes = plugins.collect(PerNodePlugin.class).stream()
                .map(PerNodePlugin::scope)
                .toList();
        everyPodInScope = scopes.contains(PodScope.EVERY_POD);
        scopeTests =
                scopes.stream().map(PodScope::test).filter(Objects::nonNull).toList();
    }

    boolean isInScope(Gang gang, PodSetKey pods) {
        if (everyPodInScope
                || !canIgnore(pods.constraints())
                || !gang.topology().isNone()) {
            return true;
        }
        for (BiPredicate<Gang, PodSetKey> test : scopeTests) {
            if (test.test(gang, pods)) {
                return true;
            }
        }
        return false;
    }

    boolean canIgnore(ResolvedPodConstraints constraints) {
        return constraints.isNone()
                || (!everyPodInScope
                        && !constraints.dependOnOtherPods()
                        && constraints.own().pluginAnnotations().strategy().isEmpty());
    }

    PerNodeChecks checksFor(PodContext pod) {
        var checks = new PerNodeChecks();
        filters.forEach(plugin -> plugin.addFilters(pod, checks));
        if (!pod.isAssigned()) {
            scores.forEach(plugin -> plugin.addScores(pod, checks));
        }
        return checks;
    }

    Set<ClusterEvent> requeueEvents() {
        Set<ClusterEvent> events = EnumSet.noneOf(ClusterEvent.class);
        listedFilters.forEach(plugin -> events.addAll(plugin.eventsToRegister()));
        return events;
    }

    void recordTimedEvents(Consumer<ClusterEvent> recorder) {
        listedFilters.forEach(plugin -> plugin.recordTimedEvents(recorder));
    }
}

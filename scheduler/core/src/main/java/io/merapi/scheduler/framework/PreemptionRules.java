package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.SchedulerConfig.Action;
import io.merapi.scheduler.config.SchedulerConfig.PluginSwitch;
import io.merapi.scheduler.framework.PreemptionPlugin.PreemptionCriterion;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which kinds of preemption, within a queue, and of reclaim, between queues, the configured actions and plugins allow.
 *
 * @param byPriority whether a gang may preempt gangs of lower priority
 * @param byJobShare whether it may preempt the pods above minMember of gangs with a larger dominant share
 * @param fromPreemptable whether it may preempt pods that are marked as preemptable
 * @param forExtraPods whether it may preempt for its own pods above minMember too
 * @param comparesPriorities whether a plugin that preempts by priority is listed at all, even with preemption off
 * @param reclaimPlugins highest precedence first
 */
public record PreemptionRules(
        boolean byPriority,
        boolean byJobShare,
        boolean fromPreemptable,
        boolean forExtraPods,
        boolean comparesPriorities,
        List<ReclaimPlugin> reclaimPlugins) {
    static PreemptionRules of(SchedulerConfig config, PluginInstances plugins) {
        Set<Action> actions = config.actions();
        boolean preempts = actions.contains(Action.PREEMPT) || actions.contains(Action.GANGPREEMPT);
        boolean reclaims = actions.contains(Action.RECLAIM) || actions.contains(Action.GANGRECLAIM);
        List<PreemptionCriterion> enabled = preempts ? criteria(plugins, PluginSwitch.PREEMPTABLE) : List.of();
        List<ReclaimPlugin> reclaimPlugins = plugins.collect(ReclaimPlugin.class, PluginSwitch.RECLAIMABLE).stream()
                .sorted(Comparator.comparingInt(ReclaimPlugin::precedence).reversed())
                .toList();
        return new PreemptionRules(
                enabled.contains(PreemptionCriterion.LOWER_PRIORITY),
                enabled.contains(PreemptionCriterion.LARGER_SHARE),
                enabled.contains(PreemptionCriterion.MARKED_PREEMPTABLE),
                config.plugin(PluginSettings.GangScheduling.class, PluginSwitch.JOB_STARVING)
                        .isEmpty(),
                criteria(plugins).contains(PreemptionCriterion.LOWER_PRIORITY),
                reclaims ? reclaimPlugins : List.of());
    }

    private static List<PreemptionCriterion> criteria(PluginInstances plugins, PluginSwitch... on) {
        return plugins.collect(PreemptionPlugin.class, on).stream()
                .map(PreemptionPlugin::preemptionCriterion)
                .toList();
    }

    public boolean allowsPreemption() {
        return byPriority || byJobShare || fromPreemptable;
    }

    public boolean allowsAny() {
        return allowsPreemption() || !reclaimPlugins.isEmpty();
    }

    /** The plugin that decides between these two queues, or null if neither may reclaim from the other. */
    public @Nullable ReclaimPlugin reclaimPluginFor(QueueInfo reclaimer, QueueInfo victim) {
        return reclaimPlugins.stream()
                .filter(plugin -> plugin.appliesTo(reclaimer, victim))
                .findFirst()
                .orElse(null);
    }
}

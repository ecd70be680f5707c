package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.SchedulerConfig.Action;
import io.merapi.scheduler.config.SchedulerConfig.PluginSwitch;
import io.merapi.scheduler.plugins.capacity.CapacityPlugin;
import io.merapi.scheduler.plugins.drf.HierarchicalDrf;
import io.merapi.scheduler.plugins.proportion.ProportionPlugin;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The grounds on which the configuration lets one gang take another's room.
 *
 * @param byPriority within a queue, from gangs of lower priority
 * @param byJobShare within a queue, from the surplus of gangs with a larger dominant share
 * @param fromPreemptable within a queue, from pods that agreed to give way
 * @param forExtraPods whether pods beyond a gang's minimum have those three too
 * @param reclaimPlugins between queues, in order of precedence
 */
public record PreemptionRules(
        boolean byPriority,
        boolean byJobShare,
        boolean fromPreemptable,
        boolean forExtraPods,
        List<ReclaimPlugin> reclaimPlugins) {
    static PreemptionRules of(ClusterCache cache) {
        SchedulerConfig config = cache.config();
        boolean preempts =
                config.actions().contains(Action.PREEMPT) || config.actions().contains(Action.GANGPREEMPT);
        List<ReclaimPlugin> entitlements = new ArrayList<>();
        if (config.actions().contains(Action.RECLAIM) || config.actions().contains(Action.GANGRECLAIM)) {
            config.plugin(PluginSettings.Capacity.class, PluginSwitch.RECLAIMABLE)
                    .map(CapacityPlugin::new)
                    .ifPresent(entitlements::add);
            config.plugin(PluginSettings.Drf.class, PluginSwitch.RECLAIMABLE)
                    .filter(PluginSettings.Drf::hierarchy)
                    .ifPresent(_ -> entitlements.add(new HierarchicalDrf(cache)));
            config.plugin(PluginSettings.Proportion.class, PluginSwitch.RECLAIMABLE)
                    .ifPresent(_ -> entitlements.add(new ProportionPlugin(cache)));
        }
        return new PreemptionRules(
                preempts
                        && config.plugin(PluginSettings.Priority.class, PluginSwitch.PREEMPTABLE)
                                .isPresent(),
                preempts
                        && config.plugin(PluginSettings.Drf.class, PluginSwitch.PREEMPTABLE)
                                .isPresent(),
                preempts
                        && config.plugin(PluginSettings.Tdm.class, PluginSwitch.PREEMPTABLE)
                                .isPresent(),
                config.plugin(PluginSettings.Gang.class, PluginSwitch.JOB_STARVING)
                        .isEmpty(),
                entitlements);
    }

    public boolean allowsPreemption() {
        return byPriority || byJobShare || fromPreemptable;
    }

    public boolean allowsAny() {
        return allowsPreemption() || !reclaimPlugins.isEmpty();
    }

    public @Nullable ReclaimPlugin reclaimPluginFor(QueueInfo preemptor, QueueInfo victim) {
        return reclaimPlugins.stream()
                .filter(each -> each.appliesTo(preemptor, victim))
                .findFirst()
                .orElse(null);
    }
}

package io.merapi.scheduler.descheduling;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.plugins.rescheduling.ReschedulingSettings;
import io.merapi.scheduler.plugins.tdm.TdmPlugin;
import io.merapi.scheduler.plugins.tdm.TdmSettings;
import java.util.Optional;

/**
 * Volcano's shuffle action. It evicts pods for the sake of their nodes: from revocable zones that have closed, and from
 * nodes that are too busy.
 */
public final class ShuffleAction {
    private final ClusterCache cache;
    private final Optional<TdmPlugin> tdm;
    private final Optional<RevocableZoneDescheduler> zones;
    private final Optional<BusyNodeDescheduler> loads;

    public ShuffleAction(ClusterCache cache, Framework framework) {
        this.cache = cache;
        this.tdm = framework.plugin(TdmPlugin.class);
        boolean runs = framework.isEnabled(SchedulerConfig.Action.SHUFFLE);
        this.zones = tdm.filter(_ -> runs
                        && framework
                                .config()
                                .plugin(TdmSettings.class, SchedulerConfig.PluginSwitch.VICTIM)
                                .isPresent())
                .map(plugin -> new RevocableZoneDescheduler(cache, framework, plugin));
        this.loads = framework
                .config()
                .plugin(ReschedulingSettings.class, SchedulerConfig.PluginSwitch.VICTIM)
                .filter(_ -> runs)
                .map(settings -> new BusyNodeDescheduler(cache, framework, settings));
    }

    /** Returns true if anything was evicted. */
    public boolean run(CurrentCycle cycle) {
        tdm.flatMap(TdmPlugin::nextChange).ifPresent(cycle::wakeBy);
        Optional.ofNullable(cache.loads().expiry()).ifPresent(cycle::wakeBy);
        int before = cycle.effects().size();
        zones.ifPresent(descheduler -> descheduler.run(cycle));
        loads.ifPresent(descheduler -> descheduler.run(cycle));
        return cycle.effects().size() > before;
    }
}

package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.SchedulerConfig.PluginSwitch;
import io.merapi.scheduler.plugins.binpack.BinpackPlugin;
import io.merapi.scheduler.plugins.capacity.CapacityPlugin;
import io.merapi.scheduler.plugins.claims.ClaimsPlugin;
import io.merapi.scheduler.plugins.drf.DrfPlugin;
import io.merapi.scheduler.plugins.drf.HierarchicalDrf;
import io.merapi.scheduler.plugins.gang.GangPlugin;
import io.merapi.scheduler.plugins.idlegpu.IdleGpuPlugin;
import io.merapi.scheduler.plugins.networktopology.NetworkTopologyPlugin;
import io.merapi.scheduler.plugins.nodegroup.NodeGroupPlugin;
import io.merapi.scheduler.plugins.nodeorder.InterPodScorePlugin;
import io.merapi.scheduler.plugins.nodeorder.NodeOrderPlugin;
import io.merapi.scheduler.plugins.noderejection.NodeRejectionPlugin;
import io.merapi.scheduler.plugins.overcommit.OvercommitPlugin;
import io.merapi.scheduler.plugins.podtopologyspread.PodTopologySpread;
import io.merapi.scheduler.plugins.predicates.PredicatesPlugin;
import io.merapi.scheduler.plugins.priority.PriorityPlugin;
import io.merapi.scheduler.plugins.proportion.ProportionPlugin;
import io.merapi.scheduler.plugins.rescheduling.ReschedulingPlugin;
import io.merapi.scheduler.plugins.resourcestrategyfit.ResourceStrategyFitPlugin;
import io.merapi.scheduler.plugins.sla.SlaPlugin;
import io.merapi.scheduler.plugins.tasktopology.TaskTopologyPlugin;
import io.merapi.scheduler.plugins.tdm.TdmPlugin;
import io.merapi.scheduler.plugins.usage.UsagePlugin;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The plugins that the configuration lists, by role and in the order of the file. A role that is switched off is not played. */
final class EnabledPlugins {
    final List<JobOrderPlugin> jobOrders = new ArrayList<>();
    final List<TaskOrderPlugin> taskOrders = new ArrayList<>();
    final List<QueueOrderPlugin> queueOrders = new ArrayList<>();
    final List<NodeFilterPlugin> filters = new ArrayList<>();
    final List<NodeScorePlugin> scores = new ArrayList<>();
    final List<PoolPlugin> poolFilters = new ArrayList<>();
    final List<PoolPlugin> poolScores = new ArrayList<>();
    final List<EnqueuePlugin> admissionVotes = new ArrayList<>();
    final List<DynamicFilterPlugin> seatFilters = new ArrayList<>();
    final List<DynamicScorePlugin> seatScores = new ArrayList<>();
    final NetworkTopologyPlugin network;

    private final ClusterCache cache;
    private final SchedulerConfig config;
    private final PodTopologySpread podTopologySpread;

    EnabledPlugins(ClusterCache cache) {
        this.cache = cache;
        this.config = cache.config();
        this.podTopologySpread = new PodTopologySpread(cache);
        this.network = new NetworkTopologyPlugin(
                config.plugin(PluginSettings.NetworkTopology.class, PluginSwitch.NODE_ORDER)
                        .orElse(NetworkTopologyPlugin.UNLISTED),
                cache.hyperNodes(),
                cache.resources());
        config.plugins()
                .forEach(entry -> construct(entry.settings()).forEach(plugin -> enrol(plugin, entry.switches())));
        // These play whatever the file says.
        List.of(
                        network,
                        new ClaimsPlugin(cache.claims(), config.volumes().weight()),
                        new NodeRejectionPlugin(cache.rejections()),
                        new IdleGpuPlugin(cache.resources()))
                .forEach(plugin -> enrol(plugin, EnumSet.allOf(PluginSwitch.class)));
    }

    /** A plugin whose whole work is a right, a protection or a limit on admission plays no role. */
    private List<Object> construct(PluginSettings settings) {
        ResourceIndex resources = cache.resources();
        return switch (settings) {
            case PluginSettings.Priority _ -> List.of(new PriorityPlugin());
            case PluginSettings.Gang _ -> List.of(new GangPlugin());
            case PluginSettings.Drf drf ->
                drf.hierarchy() ? List.of(new DrfPlugin(), new HierarchicalDrf(cache)) : List.of(new DrfPlugin());
            case PluginSettings.Proportion _ -> List.of(new ProportionPlugin(cache));
            case PluginSettings.Capacity capacity -> List.of(new CapacityPlugin(capacity));
            case PluginSettings.Overcommit overcommit -> List.of(new OvercommitPlugin(overcommit.factor()));
            case PluginSettings.Predicates predicates ->
                List.of(new PredicatesPlugin(predicates, cache.affinity(), podTopologySpread));
            case PluginSettings.NodeOrder order ->
                List.of(
                        NodeOrderPlugin.of(
                                order,
                                config.plugin(PluginSettings.Binpack.class, PluginSwitch.NODE_ORDER)
                                        .filter(binpack -> binpack.weight() > 0)
                                        .isPresent()),
                        new InterPodScorePlugin(order, cache.affinity(), podTopologySpread));
            case PluginSettings.Binpack binpack -> List.of(new BinpackPlugin(binpack, resources));
            case PluginSettings.NodeGroup nodeGroup -> List.of(new NodeGroupPlugin(nodeGroup));
            case PluginSettings.Sla waiting -> List.of(new SlaPlugin(waiting));
            case PluginSettings.TaskTopology topology -> List.of(new TaskTopologyPlugin(topology.weight()));
            case PluginSettings.StrategyFit fit -> List.of(new ResourceStrategyFitPlugin(fit, resources));
            case PluginSettings.Tdm tdm -> List.of(new TdmPlugin(tdm, cache));
            case PluginSettings.Usage usage -> List.of(new UsagePlugin(usage, cache.loads()));
            case PluginSettings.Rescheduling _ -> List.of(new ReschedulingPlugin());
            case PluginSettings.Conformance _,
                    PluginSettings.Pdb _,
                    PluginSettings.Cdp _,
                    PluginSettings.ResourceQuota _,
                    PluginSettings.NetworkTopology _ -> List.of();
        };
    }

    private void enrol(Object plugin, Set<PluginSwitch> on) {
        enrol(plugin, JobOrderPlugin.class, jobOrders, on.contains(PluginSwitch.JOB_ORDER));
        enrol(plugin, TaskOrderPlugin.class, taskOrders, on.contains(PluginSwitch.TASK_ORDER));
        enrol(plugin, QueueOrderPlugin.class, queueOrders, on.contains(PluginSwitch.QUEUE_ORDER));
        enrol(plugin, NodeFilterPlugin.class, filters, on.contains(PluginSwitch.PREDICATE));
        enrol(plugin, PoolPlugin.class, poolFilters, on.contains(PluginSwitch.PREDICATE));
        enrol(plugin, DynamicFilterPlugin.class, seatFilters, on.contains(PluginSwitch.PREDICATE));
        enrol(plugin, NodeScorePlugin.class, scores, on.contains(PluginSwitch.NODE_ORDER));
        enrol(plugin, PoolPlugin.class, poolScores, on.contains(PluginSwitch.NODE_ORDER));
        enrol(plugin, DynamicScorePlugin.class, seatScores, on.contains(PluginSwitch.NODE_ORDER));
        enrol(plugin, EnqueuePlugin.class, admissionVotes, on.contains(PluginSwitch.JOB_ENQUEUED));
    }

    private static <R> void enrol(Object plugin, Class<R> role, List<R> players, boolean on) {
        if (on && role.isInstance(plugin)) {
            players.add(role.cast(plugin));
        }
    }
}

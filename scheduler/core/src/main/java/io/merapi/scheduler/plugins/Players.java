package io.merapi.scheduler.plugins;

import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.SchedulerConfig.Switch;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The plugins that the configuration lists, by role and in the order of the file. A role that is switched off is not played. */
final class Players {
    final List<JobOrder> jobOrders = new ArrayList<>();
    final List<TaskOrder> taskOrders = new ArrayList<>();
    final List<QueueOrder> queueOrders = new ArrayList<>();
    final List<NodeFilter> filters = new ArrayList<>();
    final List<NodeScore> scores = new ArrayList<>();
    final List<PoolRule> poolFilters = new ArrayList<>();
    final List<PoolRule> poolScores = new ArrayList<>();
    final List<AdmissionVote> admissionVotes = new ArrayList<>();
    final List<SeatFilter> seatFilters = new ArrayList<>();
    final List<SeatScore> seatScores = new ArrayList<>();
    final NetworkTopologyPlugin network;

    private final Cluster cluster;
    private final SchedulerConfig config;
    private final Spreads spreads;

    Players(Cluster cluster) {
        this.cluster = cluster;
        this.config = cluster.config();
        this.spreads = new Spreads(cluster);
        this.network = new NetworkTopologyPlugin(
                config.plugin(PluginSettings.NetworkTopology.class, Switch.NODE_ORDER)
                        .orElse(NetworkTopologyPlugin.UNLISTED),
                cluster.network(),
                cluster.resources());
        config.plugins()
                .forEach(entry -> construct(entry.settings()).forEach(plugin -> enrol(plugin, entry.switches())));
        // These play whatever the file says.
        List.of(
                        network,
                        new ClaimRules(cluster.ledgers(), config.volumes().weight()),
                        new AvoidedNodes(cluster.rejections()),
                        new IdleGpus(cluster.resources()))
                .forEach(plugin -> enrol(plugin, EnumSet.allOf(Switch.class)));
    }

    /** A plugin whose whole work is a right, a protection or a limit on admission plays no role. */
    private List<Object> construct(PluginSettings settings) {
        ResourceIndex resources = cluster.resources();
        return switch (settings) {
            case PluginSettings.Priority _ -> List.of(new PriorityPlugin());
            case PluginSettings.Gang _ -> List.of(new GangPlugin());
            case PluginSettings.Drf drf ->
                drf.hierarchy() ? List.of(new DrfPlugin(), new HierarchicalDrf(cluster)) : List.of(new DrfPlugin());
            case PluginSettings.Proportion _ -> List.of(new ProportionPlugin(cluster));
            case PluginSettings.Capacity capacity -> List.of(new CapacityPlugin(capacity));
            case PluginSettings.Overcommit overcommit -> List.of(new OvercommitPlugin(overcommit.factor()));
            case PluginSettings.Predicates predicates ->
                List.of(new PredicatesPlugin(predicates, cluster.circles(), spreads));
            case PluginSettings.NodeOrder order ->
                List.of(
                        NodeOrderPlugin.of(
                                order,
                                config.plugin(PluginSettings.Binpack.class, Switch.NODE_ORDER)
                                        .filter(binpack -> binpack.weight() > 0)
                                        .isPresent()),
                        new PeerScores(order, cluster.circles(), spreads));
            case PluginSettings.Binpack binpack -> List.of(new BinpackPlugin(binpack, resources));
            case PluginSettings.NodeGroup nodeGroup -> List.of(new NodeGroupPlugin(nodeGroup));
            case PluginSettings.Sla waiting -> List.of(new SlaPlugin(waiting));
            case PluginSettings.TaskTopology topology -> List.of(new TaskTopologyPlugin(topology.weight()));
            case PluginSettings.StrategyFit fit -> List.of(new StrategyFitPlugin(fit, resources));
            case PluginSettings.Tdm tdm -> List.of(new TdmPlugin(tdm, cluster));
            case PluginSettings.Usage usage -> List.of(new UsagePlugin(usage, cluster.loads()));
            case PluginSettings.Rescheduling _ -> List.of(new ReschedulingPlugin());
            case PluginSettings.Conformance _,
                    PluginSettings.Pdb _,
                    PluginSettings.Cdp _,
                    PluginSettings.ResourceQuota _,
                    PluginSettings.NetworkTopology _ -> List.of();
        };
    }

    private void enrol(Object plugin, Set<Switch> on) {
        enrol(plugin, JobOrder.class, jobOrders, on.contains(Switch.JOB_ORDER));
        enrol(plugin, TaskOrder.class, taskOrders, on.contains(Switch.TASK_ORDER));
        enrol(plugin, QueueOrder.class, queueOrders, on.contains(Switch.QUEUE_ORDER));
        enrol(plugin, NodeFilter.class, filters, on.contains(Switch.PREDICATE));
        enrol(plugin, PoolRule.class, poolFilters, on.contains(Switch.PREDICATE));
        enrol(plugin, SeatFilter.class, seatFilters, on.contains(Switch.PREDICATE));
        enrol(plugin, NodeScore.class, scores, on.contains(Switch.NODE_ORDER));
        enrol(plugin, PoolRule.class, poolScores, on.contains(Switch.NODE_ORDER));
        enrol(plugin, SeatScore.class, seatScores, on.contains(Switch.NODE_ORDER));
        enrol(plugin, AdmissionVote.class, admissionVotes, on.contains(Switch.JOB_ENQUEUED));
    }

    private static <R> void enrol(Object plugin, Class<R> role, List<R> players, boolean on) {
        if (on && role.isInstance(plugin)) {
            players.add(role.cast(plugin));
        }
    }
}

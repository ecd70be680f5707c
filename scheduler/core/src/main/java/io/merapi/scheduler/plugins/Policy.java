package io.merapi.scheduler.plugins;

import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.SchedulerConfig.Action;
import io.merapi.scheduler.config.SchedulerConfig.Switch;
import io.merapi.scheduler.facts.Constraints;
import io.merapi.scheduler.facts.NodeTaint;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.model.NodeTraits;
import io.merapi.scheduler.model.Nodes;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.model.Slot;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The configured plugins, speaking with one voice. */
public final class Policy {
    private final SchedulerConfig config;
    private final List<JobOrder> jobOrders = new ArrayList<>();
    private final List<TaskOrder> taskOrders = new ArrayList<>();
    private final List<QueueOrder> queueOrders = new ArrayList<>();
    private final List<NodeFilter> filters = new ArrayList<>();
    private final List<NodeScore> scores = new ArrayList<>();
    private final List<PoolRule> poolFilters = new ArrayList<>();
    private final List<PoolRule> poolScores = new ArrayList<>();
    private final List<AdmissionVote> admissionVotes = new ArrayList<>();
    private final List<Protection> protections = new ArrayList<>();
    private Duration releaseAfter = Duration.ZERO;

    public Policy(SchedulerConfig config, ResourceIndex resources) {
        this.config = config;
        boolean packing = config.plugins().stream()
                .anyMatch(plugin -> plugin.settings() instanceof PluginSettings.Binpack binpack
                        && binpack.weight() > 0
                        && plugin.switches().contains(Switch.NODE_ORDER));
        for (SchedulerConfig.Plugin entry : config.plugins()) {
            Object plugin = switch (entry.settings()) {
                case PluginSettings.Priority _ -> new PriorityPlugin();
                case PluginSettings.Gang gang -> {
                    releaseAfter = gang.releaseAfter();
                    yield new GangPlugin();
                }
                case PluginSettings.Conformance _ -> new ConformancePlugin();
                case PluginSettings.Drf _ -> new DrfPlugin();
                case PluginSettings.Proportion _ -> new ProportionPlugin();
                case PluginSettings.Overcommit overcommit -> new OvercommitPlugin(overcommit.factor());
                case PluginSettings.Predicates predicates -> new PredicatesPlugin(predicates);
                case PluginSettings.NodeOrder nodeOrder -> NodeOrderPlugin.of(nodeOrder, packing);
                case PluginSettings.Binpack binpack -> new BinpackPlugin(binpack, resources);
                case PluginSettings.NodeGroup nodeGroup -> new NodeGroupPlugin(nodeGroup);
            };
            Set<Switch> on = entry.switches();
            enrol(plugin, JobOrder.class, jobOrders, on.contains(Switch.JOB_ORDER));
            enrol(plugin, TaskOrder.class, taskOrders, on.contains(Switch.TASK_ORDER));
            enrol(plugin, QueueOrder.class, queueOrders, on.contains(Switch.QUEUE_ORDER));
            enrol(plugin, NodeFilter.class, filters, on.contains(Switch.PREDICATE));
            enrol(plugin, PoolRule.class, poolFilters, on.contains(Switch.PREDICATE));
            enrol(plugin, NodeScore.class, scores, on.contains(Switch.NODE_ORDER));
            enrol(plugin, PoolRule.class, poolScores, on.contains(Switch.NODE_ORDER));
            enrol(plugin, AdmissionVote.class, admissionVotes, on.contains(Switch.JOB_ENQUEUED));
            enrol(plugin, Protection.class, protections, true);
        }
    }

    private static <R> void enrol(Object plugin, Class<R> role, List<R> players, boolean on) {
        if (on && role.isInstance(plugin)) {
            players.add(role.cast(plugin));
        }
    }

    public int compareJobs(Standing a, Standing b) {
        int order = firstDifference(jobOrders, plugin -> plugin.compareJobs(a, b));
        order = order != 0 ? order : a.created().compareTo(b.created());
        order = order != 0 ? order : a.gang().name().compareTo(b.gang().name());
        return order != 0 ? order : a.gang().namespace().compareTo(b.gang().namespace());
    }

    public int compareTasks(Slot a, Slot b) {
        int order = firstDifference(taskOrders, plugin -> plugin.compareTasks(a, b));
        return order != 0 ? order : a.role().compareTo(b.role());
    }

    public int compareQueues(QueueStanding a, QueueStanding b) {
        int order = firstDifference(queueOrders, plugin -> plugin.compareQueues(a, b));
        order = order != 0
                ? order
                : a.queue().facts().created().compareTo(b.queue().facts().created());
        return order != 0 ? order : a.queue().name().compareTo(b.queue().name());
    }

    private static <P> int firstDifference(List<P> plugins, ToIntFunction<P> comparison) {
        for (P plugin : plugins) {
            int order = comparison.applyAsInt(plugin);
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }

    /** Why no pod of this shape can be placed at all, or null. */
    public @Nullable String bar(Shape pod) {
        if (pod.needs().unsupported() != null) {
            return "a pod has " + pod.needs().unsupported() + ", which this scheduler does not support";
        }
        if (pod.isBestEffort()) {
            return runs(Action.BACKFILL)
                    ? null
                    : "pods that request nothing need the backfill action, which the scheduler's configuration leaves out";
        }
        return runs(Action.ALLOCATE) ? null : "the scheduler's configuration leaves out the allocate action";
    }

    /** What is wrong with the node, worded to follow "nodes", or null. No configuration puts pods on a node that is out of service. */
    public @Nullable String exclusion(Constraints pod, NodeTraits node) {
        for (NodeTaint taint : node.taints()) {
            if (taint.meansOutOfService() && !pod.tolerates(taint)) {
                return taint.equals(NodeTaint.CORDONED) ? "are cordoned" : "are not ready";
            }
        }
        return filters.stream()
                .map(filter -> filter.exclusion(pod, node))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    public double score(Shape pod, NodeTraits node, Amounts used) {
        double sum = 0;
        for (NodeScore plugin : scores) {
            sum += plugin.score(pod, node, used);
        }
        return sum;
    }

    public boolean allows(QueueAccount queue, Pool pool) {
        return poolFilters.stream().allMatch(rule -> rule.allows(queue, pool));
    }

    /** The pools in service that the queue may use. */
    public List<Pool> reach(QueueAccount queue, Nodes nodes) {
        return nodes.pools().stream()
                .filter(pool -> pool.inService() && allows(queue, pool))
                .toList();
    }

    public double preference(QueueAccount queue, Pool pool) {
        return poolScores.stream()
                .mapToDouble(rule -> rule.preference(queue, pool))
                .sum();
    }

    public boolean admits(Amounts asked, Amounts quota, Amounts room, Amounts free) {
        return admissionVotes.stream().allMatch(vote -> vote.admits(asked, quota, room, free));
    }

    public boolean protects(PodFacts pod) {
        return protections.stream().anyMatch(protection -> protection.protects(pod));
    }

    public boolean runs(Action action) {
        return config.actions().contains(action);
    }

    public Duration releaseAfter() {
        return releaseAfter;
    }
}

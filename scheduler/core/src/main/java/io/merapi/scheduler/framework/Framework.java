package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeBucket;
import io.merapi.scheduler.cache.NodeCache;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.NodeReservationCache;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.ResolvedPodConstraints;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cache.TopologyDomain;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.SchedulerConfig.Action;
import io.merapi.scheduler.config.SchedulerConfig.PluginSwitch;
import io.merapi.scheduler.facts.podgroup.TimingAndEvictionAnnotations;
import io.merapi.scheduler.pastuse.QueueStandings;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Runs the configured plugins at each extension point, and combines their answers. The comment of each extension point,
 * listed in {@link Plugin}, says how. A new instance is made whenever the configuration changes.
 */
public final class Framework {
    /** Outweighs the scores for packing and spreading, but not the one that keeps CPUs free for idle GPUs. */
    private static final double RESTRICTED_POOL_SCORE = 10_000;

    private final SchedulerConfig config;
    private final NodeReservationCache nodeReservations;
    private final PluginInstances plugins;
    private final List<JobOrderPlugin> jobOrders;
    private final List<TaskOrderPlugin> taskOrders;
    private final List<QueueOrderPlugin> queueOrders;
    private final @Nullable QueueStandings queueStandings;
    private final List<EnqueuePlugin> enqueuePlugins;
    private final List<PoolPlugin> poolFilters;
    private final List<PoolPlugin> poolScores;
    private final NodeClassFilters nodeFilters;
    private final List<NodeBucketScorePlugin> nodeScores;
    private final CardChooser cardChooser;
    private final List<FavoredNodesPlugin> favoredNodesPlugins;
    private final List<DomainScorePlugin> domainScores;
    private final List<StarvationPlugin> starvationPlugins;
    private final PerNodePluginRunner perNode;
    private final EvictionProtections protections;
    private final PreemptionRules preemptionRules;

    public Framework(ClusterCache cache) {
        config = cache.config();
        nodeReservations = cache.nodeReservations();
        plugins = new PluginInstances(cache);
        jobOrders = plugins.collect(JobOrderPlugin.class, PluginSwitch.JOB_ORDER);
        taskOrders = plugins.collect(TaskOrderPlugin.class, PluginSwitch.TASK_ORDER).stream()
                .sorted(Comparator.comparing(plugin -> !plugin.overridesFileOrder()))
                .toList();
        queueOrders = plugins.collect(QueueOrderPlugin.class, PluginSwitch.QUEUE_ORDER).stream()
                .sorted(Comparator.comparing(plugin -> !plugin.overridesFileOrder()))
                .toList();
        queueStandings = config.pastUse(PluginSwitch.QUEUE_ORDER)
                .map(settings -> new QueueStandings(cache, settings))
                .orElse(null);
        enqueuePlugins = plugins.collect(EnqueuePlugin.class, PluginSwitch.JOB_ENQUEUED);
        poolFilters = plugins.collect(PoolPlugin.class, PluginSwitch.PREDICATE);
        poolScores = plugins.collect(PoolPlugin.class, PluginSwitch.NODE_ORDER);
        nodeFilters = new NodeClassFilters(plugins.collect(NodeClassFilterPlugin.class, PluginSwitch.PREDICATE));
        nodeScores = plugins.collect(NodeBucketScorePlugin.class, PluginSwitch.NODE_ORDER);
        cardChooser = new CardChooser(plugins.collect(CardScorePlugin.class, PluginSwitch.NODE_ORDER));
        favoredNodesPlugins = plugins.collect(FavoredNodesPlugin.class, PluginSwitch.NODE_ORDER);
        domainScores = plugins.collect(DomainScorePlugin.class, PluginSwitch.NODE_ORDER);
        starvationPlugins = plugins.collect(StarvationPlugin.class);
        perNode = new PerNodePluginRunner(plugins);
        protections = new EvictionProtections(plugins);
        preemptionRules = PreemptionRules.of(config, plugins);
    }

    public int compareJobs(JobOrderKey a, JobOrderKey b) {
        int order = firstDifference(jobOrders, plugin -> plugin.compareJobs(a, b));
        order = order != 0 ? order : a.created().compareTo(b.created());
        order = order != 0 ? order : a.gang().name().compareTo(b.gang().name());
        return order != 0 ? order : a.gang().namespace().compareTo(b.gang().namespace());
    }

    /** Empty if the configuration does not order users. */
    public Optional<UserOrderPlugin> userOrder() {
        return jobOrders.stream()
                .filter(UserOrderPlugin.class::isInstance)
                .map(UserOrderPlugin.class::cast)
                .findFirst();
    }

    /** The order of a gang's pending pods. Pods of one task go in the order of the GPU kinds that the task prefers. */
    public Comparator<PodSetKey> taskOrder(Gang gang) {
        Comparator<PodSetKey> order = (a, b) -> {
            int byPlugins = firstDifference(taskOrders, plugin -> plugin.compareTasks(gang, a, b));
            return byPlugins != 0 ? byPlugins : a.role().compareTo(b.role());
        };
        return gang.gpuTasks().byRole().isEmpty()
                ? order
                : order.thenComparingInt(pods -> gang.gpuTasks().rank(pods.taskKey()));
    }

    public int compareQueues(QueueOrderKey a, QueueOrderKey b) {
        int order = firstDifference(queueOrders, plugin -> plugin.compareQueues(a, b));
        order = order != 0
                ? order
                : a.queue().facts().created().compareTo(b.queue().facts().created());
        return order != 0 ? order : a.queue().name().compareTo(b.queue().name());
    }

    /** Null unless past use orders the queues. */
    public @Nullable QueueStandings queueStandings() {
        return queueStandings;
    }

    /** Whether serving one queue can change how two others compare. */
    public boolean queueOrderDependsOnOtherQueues() {
        return queueOrders.stream().anyMatch(QueueOrderPlugin::dependsOnOtherQueues);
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

    /** See {@link EnqueuePlugin#allowsEnqueue}. */
    public boolean allowsEnqueue(
            ResourceVector requested, ResourceVector enqueued, ResourceVector capacity, ResourceVector free) {
        return enqueuePlugins.stream().allMatch(plugin -> plugin.allowsEnqueue(requested, enqueued, capacity, free));
    }

    /** Why no pod of this shape can be placed on any node, or null. */
    public @Nullable String unsupportedReason(Shape pod) {
        if (pod.requirements().unsupported() != null) {
            return "a pod has " + pod.requirements().unsupported() + ", which this scheduler does not support";
        }
        if (pod.isBestEffort()) {
            return isEnabled(Action.BACKFILL)
                    ? null
                    : "pods that request nothing need the backfill action, which the scheduler's configuration leaves out";
        }
        return isEnabled(Action.ALLOCATE) ? null : "the scheduler's configuration leaves out the allocate action";
    }

    /**
     * Null if these nodes pass the {@link NodeClassFilterPlugin}s, and the hardware, readiness and node name checks
     * that no configuration turns off. Otherwise the rest of a sentence that starts with "nodes".
     */
    public @Nullable String filterReason(Shape shape, NodeClass nodeClass) {
        return nodeFilters.filterReason(shape, nodeClass);
    }

    public double score(Shape pod, NodeBucket nodes) {
        double sum = cardChooser.bestScore(pod, nodes);
        for (NodeBucketScorePlugin plugin : nodeScores) {
            sum += plugin.score(pod, nodes.nodeClass().traits(), nodes.used());
        }
        return sum;
    }

    public CardChooser cardChooser() {
        return cardChooser;
    }

    public boolean allows(QueueInfo queue, Pool pool) {
        return poolFilters.stream().allMatch(plugin -> plugin.allows(queue, pool));
    }

    /** The pools that are in service and that the queue may use now. */
    public List<Pool> usablePools(QueueInfo queue, NodeCache nodes) {
        return nodes.pools().stream()
                .filter(pool -> pool.inService() && allows(queue, pool) && !nodeReservations.shutsOut(queue, pool))
                .toList();
    }

    /** The same, if there were no NodeReservations. */
    public List<Pool> allowedPools(QueueInfo queue, NodeCache nodes) {
        return nodes.pools().stream()
                .filter(pool -> pool.inService() && allows(queue, pool))
                .toList();
    }

    /** A job that may use the nodes of a NodeReservation goes there first, and leaves the others to jobs that may not. */
    public double poolScore(QueueInfo queue, Pool pool) {
        return (nodeReservations.isRestricted(pool) ? RESTRICTED_POOL_SCORE : 0)
                + poolScores.stream()
                        .mapToDouble(plugin -> plugin.score(queue, pool))
                        .sum();
    }

    /**
     * Whether such a pod is in the scope of a {@link PerNodePlugin}, so that equal nodes are not interchangeable for
     * it.
     */
    public boolean needsPerNodeChecks(Gang gang, PodSetKey pods) {
        return perNode.isInScope(gang, pods);
    }

    /** Whether a pod with these constraints may take over a node that was chosen for a pod with none. */
    public boolean canIgnore(ResolvedPodConstraints constraints) {
        return perNode.canIgnore(constraints);
    }

    public PerNodeChecks perNodeChecks(PodContext pod) {
        return perNode.checksFor(pod);
    }

    /** The events after which a gang that a {@link PerNodeFilterPlugin} blocked must be tried again. */
    public Set<ClusterEvent> requeueEvents() {
        return perNode.requeueEvents();
    }

    /** Lets the plugins record the events that only the passing of time causes. Call it before reading events. */
    public void recordTimedEvents(Consumer<ClusterEvent> recorder) {
        perNode.recordTimedEvents(recorder);
    }

    /** Null if no plugin favors any node for the pods of this task. */
    public @Nullable FavoredNodes favoredNodes(Gang gang, String role) {
        FavoredNodes all = null;
        for (FavoredNodesPlugin plugin : favoredNodesPlugins) {
            FavoredNodes favored = plugin.favoredNodes(gang, role);
            if (favored != null) {
                all = all == null ? favored : all.plus(favored);
            }
        }
        return all;
    }

    public double domainScore(TopologyDomain domain, ResourceVector requested) {
        double sum = 0;
        for (DomainScorePlugin plugin : domainScores) {
            sum += plugin.scoreDomain(domain, requested);
        }
        return sum;
    }

    /** How long a gang waits before nodes are reserved for it. */
    public Duration starvationThreshold(TimingAndEvictionAnnotations annotations) {
        for (StarvationPlugin plugin : starvationPlugins) {
            Duration threshold = plugin.starvationThreshold(annotations);
            if (threshold != null) {
                return threshold;
            }
        }
        return config.actionSettings().reservation().after();
    }

    /** How long a gang that has only ever been partly bound may keep those pods. */
    public Duration partialGangTimeout() {
        return config.plugin(PluginSettings.GangScheduling.class)
                .map(PluginSettings.GangScheduling::releaseAfter)
                .orElse(Duration.ZERO);
    }

    /** The instance of a listed plugin, for a feature that carries out part of that plugin's work. */
    public <P extends Plugin> Optional<P> plugin(Class<P> type) {
        return plugins.collect(type).stream().findFirst();
    }

    public EvictionProtections protections() {
        return protections;
    }

    public PreemptionRules preemptionRules() {
        return preemptionRules;
    }

    public SchedulerConfig config() {
        return config;
    }

    public boolean isEnabled(Action action) {
        return config.actions().contains(action);
    }

    Set<Class<?>> collectedExtensionPoints() {
        return plugins.collectedExtensionPoints();
    }
}

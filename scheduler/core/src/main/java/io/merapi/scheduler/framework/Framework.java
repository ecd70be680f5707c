package io.merapi.scheduler.framework;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.placement.NodeTaint;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.NodeCache;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.NodeTraits;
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
import io.merapi.scheduler.plugins.nodeorder.ImageLocality;
import io.merapi.scheduler.plugins.proportion.ProportionPlugin;
import io.merapi.scheduler.plugins.sla.SlaPlugin;
import io.merapi.scheduler.plugins.tdm.TdmPlugin;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The configured plugins, speaking with one voice. */
public final class Framework {
    private final SchedulerConfig config;
    private final EnabledPlugins enabledPlugins;
    private final ClusterCache cache;

    private final EvictionProtections evictionProtections;
    private final PreemptionRules preemptionRules;
    private final @Nullable SlaPlugin sla;
    private final Optional<TdmPlugin> tdm;
    private final int imageWeight;
    private final boolean ordersTasksByName;
    private final boolean judgesEveryPod;

    public Framework(ClusterCache cache) {
        this.cache = cache;
        this.config = cache.config();
        this.enabledPlugins = new EnabledPlugins(cache);
        this.evictionProtections = EvictionProtections.of(config);
        this.preemptionRules = PreemptionRules.of(cache);
        this.sla = config.plugin(PluginSettings.Sla.class).map(SlaPlugin::new).orElse(null);
        this.tdm = config.plugin(PluginSettings.Tdm.class).map(settings -> new TdmPlugin(settings, cache));
        this.imageWeight = config.plugin(PluginSettings.NodeOrder.class, PluginSwitch.NODE_ORDER)
                .map(PluginSettings.NodeOrder::imageLocality)
                .orElse(0);
        this.ordersTasksByName = config.plugin(PluginSettings.TaskTopology.class, PluginSwitch.TASK_ORDER)
                .isPresent();
        this.judgesEveryPod = config.plugins().stream()
                .map(SchedulerConfig.PluginEntry::settings)
                .anyMatch(settings -> switch (settings) {
                    case PluginSettings.Tdm _, PluginSettings.Usage _ -> true;
                    case PluginSettings.StrategyFit fit -> !fit.companions().isEmpty();
                    case PluginSettings.NetworkTopology topology -> topology.packsAllPods();
                    default -> false;
                });
    }

    public int compareJobs(JobOrderKey a, JobOrderKey b) {
        int order = firstDifference(enabledPlugins.jobOrders, plugin -> plugin.compareJobs(a, b));
        order = order != 0 ? order : a.created().compareTo(b.created());
        order = order != 0 ? order : a.gang().name().compareTo(b.gang().name());
        return order != 0 ? order : a.gang().namespace().compareTo(b.gang().namespace());
    }

    /** The order of a gang's waiting pods. */
    public Comparator<PodSetKey> taskOrder(Gang gang) {
        List<String> named = gang.topology().taskTopology().order();
        Comparator<PodSetKey> order = named.isEmpty() || !ordersTasksByName
                ? this::compareTasks
                : Comparator.<PodSetKey>comparingInt(podSetKey ->
                                named.contains(podSetKey.role()) ? named.indexOf(podSetKey.role()) : named.size())
                        .thenComparing(this::compareTasks);
        return gang.gpuTasks().byRole().isEmpty()
                ? order
                : order.thenComparingInt(podSetKey -> gang.gpuTasks().rank(podSetKey.taskKey()));
    }

    /** Whether serving one queue can change how two others compare. */
    public boolean queueOrderDependsOnOtherQueues() {
        return enabledPlugins.queueOrders.stream().anyMatch(order -> !(order instanceof ProportionPlugin));
    }

    private int compareTasks(PodSetKey a, PodSetKey b) {
        int order = firstDifference(enabledPlugins.taskOrders, plugin -> plugin.compareTasks(a, b));
        return order != 0 ? order : a.role().compareTo(b.role());
    }

    public int compareQueues(QueueOrderKey a, QueueOrderKey b) {
        int order = firstDifference(enabledPlugins.queueOrders, plugin -> plugin.compareQueues(a, b));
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
    public @Nullable String unsupportedReason(Shape pod) {
        if (pod.needs().unsupported() != null) {
            return "a pod has " + pod.needs().unsupported() + ", which this scheduler does not support";
        }
        if (pod.isBestEffort()) {
            return isEnabled(Action.BACKFILL)
                    ? null
                    : "pods that request nothing need the backfill action, which the scheduler's configuration leaves out";
        }
        return isEnabled(Action.ALLOCATE) ? null : "the scheduler's configuration leaves out the allocate action";
    }

    /** What is wrong with the node, worded to follow "nodes", or null. No configuration puts pods on a node that is out of service. */
    public @Nullable String filterReason(Shape shape, NodeClass nodeClass) {
        NodeConstraints pod = shape.constraints();
        NodeTraits node = nodeClass.traits();
        String unfit = shape.needs()
                .hardware()
                .mismatchReason(
                        nodeClass.pool().architecture(), nodeClass.pool().gpus());
        if (unfit != null) {
            return unfit;
        }
        for (NodeTaint taint : node.taints()) {
            if (taint.meansOutOfService() && !pod.tolerates(taint)) {
                return taint.equals(NodeTaint.CORDONED) ? "are cordoned" : "are not ready";
            }
            // A pinned pod tolerates every NoSchedule taint, but its gang would wait for it in vain on a node that does
            // not answer.
            if (taint.equals(NodeTaint.UNREACHABLE)
                    && !pod.matchesNodeName(Map.of())
                    && pod.matchesNodeName(node.labels())) {
                return "are unreachable";
            }
        }
        // A pod that is pinned to a node stays so under a configuration that ignores node affinity.
        return enabledPlugins.filters.stream()
                .map(filter -> filter.filterReason(pod, node))
                .filter(Objects::nonNull)
                .findFirst()
                .orElseGet(() -> pod.matchesNodeName(node.labels()) ? null : "are not the node that the pod names");
    }

    public double score(Shape pod, NodeTraits node, ResourceVector used) {
        double sum = 0;
        for (NodeScorePlugin plugin : enabledPlugins.scores) {
            sum += plugin.score(pod, node, used);
        }
        return sum;
    }

    public boolean allows(QueueInfo queue, Pool pool) {
        return enabledPlugins.poolFilters.stream().allMatch(rule -> rule.allows(queue, pool));
    }

    /** The pools in service that the queue may use. */
    public List<Pool> usablePools(QueueInfo queue, NodeCache nodeCache) {
        return nodeCache.pools().stream()
                .filter(pool -> pool.inService() && allows(queue, pool))
                .toList();
    }

    public double poolScore(QueueInfo queue, Pool pool) {
        return enabledPlugins.poolScores.stream()
                .mapToDouble(rule -> rule.score(queue, pool))
                .sum();
    }

    public boolean allowsEnqueue(ResourceVector asked, ResourceVector quota, ResourceVector room, ResourceVector free) {
        return enabledPlugins.admissionVotes.stream().allMatch(vote -> vote.allowsEnqueue(asked, quota, room, free));
    }

    /** Whether a node's class and free room may not be all that matters to such a pod of the gang. */
    public boolean needsPerNodeChecks(Gang gang, PodSetKey podSetKey) {
        return judgesEveryPod
                || !canIgnore(podSetKey.constraints())
                || !gang.topology().isNone()
                || !gang.progress().movedOff.isEmpty()
                || !cache.rejections().avoidedBy(podSetKey.shape()).isEmpty();
    }

    /** Whether a seat that was chosen for a pod without bonds is as good for this one. */
    public boolean canIgnore(ResolvedPodConstraints constraints) {
        return constraints.isNone()
                || (!judgesEveryPod
                        && !constraints.dependOnOtherPods()
                        && constraints.own().pluginAnnotations().strategy().isEmpty());
    }

    public PerNodeChecks perNodeChecks(PodContext pod) {
        var checks = new PerNodeChecks();
        enabledPlugins.seatFilters.forEach(rule -> rule.addFilters(pod, checks));
        if (!pod.isAssigned()) {
            enabledPlugins.seatScores.forEach(rule -> rule.addScores(pod, checks));
        }
        return checks;
    }

    public @Nullable ImageLocality imageLocality(Gang gang, String role) {
        return ImageLocality.of(gang.images(role), cache.nodes(), imageWeight);
    }

    /** How full the region would be with this much added. Of those that will do, the fullest is used. */
    public double domainScore(TopologyDomain domain, ResourceVector asked) {
        return enabledPlugins.network.utilization(domain, asked);
    }

    /** How long a gang waits before room is reserved for it. */
    public Duration starvationThreshold(TimingAndEvictionAnnotations timingAndEvictionAnnotations) {
        return requireNonNullElse(
                sla == null ? null : sla.starvationThreshold(timingAndEvictionAnnotations),
                config.actionSettings().reservation().after());
    }

    public Optional<TdmPlugin> tdm() {
        return tdm;
    }

    public EvictionProtections protections() {
        return evictionProtections;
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

    public Duration partialGangTimeout() {
        return config.plugin(PluginSettings.Gang.class)
                .map(PluginSettings.Gang::releaseAfter)
                .orElse(Duration.ZERO);
    }
}

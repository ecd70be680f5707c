package io.merapi.scheduler.plugins;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.placement.Constraints;
import io.merapi.api.placement.NodeTaint;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.config.SchedulerConfig.Action;
import io.merapi.scheduler.config.SchedulerConfig.Switch;
import io.merapi.scheduler.facts.Conduct;
import io.merapi.scheduler.model.Bonds;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.NodeClass;
import io.merapi.scheduler.model.NodeTraits;
import io.merapi.scheduler.model.Nodes;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Region;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.model.Slot;
import io.merapi.scheduler.resources.Amounts;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The configured plugins, speaking with one voice. */
public final class Policy {
    private final SchedulerConfig config;
    private final Players players;
    private final Cluster cluster;

    private final Protections protections;
    private final Rights rights;
    private final @Nullable SlaPlugin sla;
    private final Optional<TdmPlugin> tdm;
    private final int imageWeight;
    private final boolean ordersTasksByName;
    private final boolean judgesEveryPod;

    public Policy(Cluster cluster) {
        this.cluster = cluster;
        this.config = cluster.config();
        this.players = new Players(cluster);
        this.protections = Protections.of(config);
        this.rights = Rights.of(cluster);
        this.sla = config.plugin(PluginSettings.Sla.class).map(SlaPlugin::new).orElse(null);
        this.tdm = config.plugin(PluginSettings.Tdm.class).map(settings -> new TdmPlugin(settings, cluster));
        this.imageWeight = config.plugin(PluginSettings.NodeOrder.class, Switch.NODE_ORDER)
                .map(PluginSettings.NodeOrder::imageLocality)
                .orElse(0);
        this.ordersTasksByName = config.plugin(PluginSettings.TaskTopology.class, Switch.TASK_ORDER)
                .isPresent();
        this.judgesEveryPod = config.plugins().stream()
                .map(SchedulerConfig.Plugin::settings)
                .anyMatch(settings -> switch (settings) {
                    case PluginSettings.Tdm _, PluginSettings.Usage _ -> true;
                    case PluginSettings.StrategyFit fit -> !fit.companions().isEmpty();
                    case PluginSettings.NetworkTopology topology -> topology.packsAllPods();
                    default -> false;
                });
    }

    public int compareJobs(Standing a, Standing b) {
        int order = firstDifference(players.jobOrders, plugin -> plugin.compareJobs(a, b));
        order = order != 0 ? order : a.created().compareTo(b.created());
        order = order != 0 ? order : a.gang().name().compareTo(b.gang().name());
        return order != 0 ? order : a.gang().namespace().compareTo(b.gang().namespace());
    }

    /** The order of a gang's waiting pods. */
    public Comparator<Slot> taskOrder(Gang gang) {
        List<String> named = gang.arrangement().tasks().order();
        Comparator<Slot> order = named.isEmpty() || !ordersTasksByName
                ? this::compareTasks
                : Comparator.<Slot>comparingInt(
                                slot -> named.contains(slot.role()) ? named.indexOf(slot.role()) : named.size())
                        .thenComparing(this::compareTasks);
        return gang.gpus().byRole().isEmpty()
                ? order
                : order.thenComparingInt(slot -> gang.gpus().rank(slot.lot()));
    }

    /** Whether serving one queue can change how two others compare. */
    public boolean ordersQueuesByTree() {
        return players.queueOrders.stream().anyMatch(order -> !(order instanceof ProportionPlugin));
    }

    private int compareTasks(Slot a, Slot b) {
        int order = firstDifference(players.taskOrders, plugin -> plugin.compareTasks(a, b));
        return order != 0 ? order : a.role().compareTo(b.role());
    }

    public int compareQueues(QueueStanding a, QueueStanding b) {
        int order = firstDifference(players.queueOrders, plugin -> plugin.compareQueues(a, b));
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
    public @Nullable String exclusion(Shape shape, NodeClass nodeClass) {
        Constraints pod = shape.constraints();
        NodeTraits node = nodeClass.traits();
        String unfit = shape.needs()
                .hardware()
                .exclusion(nodeClass.pool().architecture(), nodeClass.pool().gpus());
        if (unfit != null) {
            return unfit;
        }
        for (NodeTaint taint : node.taints()) {
            if (taint.meansOutOfService() && !pod.tolerates(taint)) {
                return taint.equals(NodeTaint.CORDONED) ? "are cordoned" : "are not ready";
            }
            // A pinned pod tolerates every NoSchedule taint, but its gang would wait for it in vain on a node that does
            // not answer.
            if (taint.equals(NodeTaint.UNREACHABLE) && !pod.allowsName(Map.of()) && pod.allowsName(node.labels())) {
                return "are unreachable";
            }
        }
        // A pod that is pinned to a node stays so under a configuration that ignores node affinity.
        return players.filters.stream()
                .map(filter -> filter.exclusion(pod, node))
                .filter(Objects::nonNull)
                .findFirst()
                .orElseGet(() -> pod.allowsName(node.labels()) ? null : "are not the node that the pod names");
    }

    public double score(Shape pod, NodeTraits node, Amounts used) {
        double sum = 0;
        for (NodeScore plugin : players.scores) {
            sum += plugin.score(pod, node, used);
        }
        return sum;
    }

    public boolean allows(QueueAccount queue, Pool pool) {
        return players.poolFilters.stream().allMatch(rule -> rule.allows(queue, pool));
    }

    /** The pools in service that the queue may use. */
    public List<Pool> reach(QueueAccount queue, Nodes nodes) {
        return nodes.pools().stream()
                .filter(pool -> pool.inService() && allows(queue, pool))
                .toList();
    }

    public double preference(QueueAccount queue, Pool pool) {
        return players.poolScores.stream()
                .mapToDouble(rule -> rule.preference(queue, pool))
                .sum();
    }

    public boolean admits(Amounts asked, Amounts quota, Amounts room, Amounts free) {
        return players.admissionVotes.stream().allMatch(vote -> vote.admits(asked, quota, room, free));
    }

    /** Whether a node's class and free room may not be all that matters to such a pod of the gang. */
    public boolean judges(Gang gang, Slot slot) {
        return judgesEveryPod
                || !ignores(slot.bonds())
                || !gang.arrangement().isNone()
                || !gang.progress().movedOff.isEmpty()
                || !cluster.rejections().avoidedBy(slot.shape()).isEmpty();
    }

    /** Whether a seat that was chosen for a pod without bonds is as good for this one. */
    public boolean ignores(Bonds bonds) {
        return bonds.isNone()
                || (!judgesEveryPod
                        && !bonds.concernOthers()
                        && bonds.ties().wishes().strategy().isEmpty());
    }

    public Judgement judge(Applicant pod) {
        var judgement = new Judgement();
        players.seatFilters.forEach(rule -> rule.filter(pod, judgement));
        if (!pod.isSeated()) {
            players.seatScores.forEach(rule -> rule.score(pod, judgement));
        }
        return judgement;
    }

    public @Nullable ImageLocality imageLocality(Gang gang, String role) {
        return ImageLocality.of(gang.images(role), cluster.nodes(), imageWeight);
    }

    /** How full the region would be with this much added. Of those that will do, the fullest is used. */
    public double fullness(Region region, Amounts asked) {
        return players.network.fullness(region, asked);
    }

    /** How long a gang waits before room is reserved for it. */
    public Duration patience(Conduct conduct) {
        return requireNonNullElse(
                sla == null ? null : sla.patience(conduct),
                config.settings().reserving().after());
    }

    public Optional<TdmPlugin> tdm() {
        return tdm;
    }

    public Protections protections() {
        return protections;
    }

    public Rights rights() {
        return rights;
    }

    public SchedulerConfig config() {
        return config;
    }

    public boolean runs(Action action) {
        return config.actions().contains(action);
    }

    public Duration releaseAfter() {
        return config.plugin(PluginSettings.Gang.class)
                .map(PluginSettings.Gang::releaseAfter)
                .orElse(Duration.ZERO);
    }
}

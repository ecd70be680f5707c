package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.BudgetFacts;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GpuKindFacts;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.HyperNodeFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.QuotaFacts;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The whole model, and the one way in for changes. */
public final class Cluster {
    private final ResourceIndex resources = new ResourceIndex();
    private final Nodes nodes = new Nodes(resources);
    private final Queues queues = new Queues(resources);
    private final PriorityClasses priorities = new PriorityClasses();
    private final Circles circles = new Circles();
    private final Ledgers ledgers = new Ledgers();
    private final Seats seats = new Seats(nodes, queues, circles, ledgers);
    private final Charges charges = new Charges(nodes);
    private final Network network = new Network(nodes);
    private final Loads loads = new Loads();
    private final Rejections rejections = new Rejections();
    private final Namespaced<BudgetFacts> budgets = new Namespaced<>();
    private final Namespaced<QuotaFacts> quotas = new Namespaced<>();
    private final Shapes shapes = new Shapes(resources);
    private final GpuKinds gpuKinds = new GpuKinds(nodes, resources);
    private final Gangs gangs = new Gangs(resources, shapes, seats, queues, priorities, gpuKinds);
    private final Pods pods = new Pods(gangs, shapes, seats, circles, charges);
    private final PodWriteFailures writeFailures = new PodWriteFailures(pods, gangs, seats);
    private final GpuChoices gpuChoices = new GpuChoices(pods, gangs);
    private @Nullable Instant now;
    private long claimEvents;
    private long claimChanges;
    private final Set<String> editedQueues = new HashSet<>();
    private final Set<String> changedNodes = new HashSet<>();
    private final Set<String> changedQuotas = new LinkedHashSet<>();
    private boolean queuesCameOrWent;
    private final Set<String> editedPriorities = new HashSet<>();
    private SchedulerConfig config = SchedulerConfig.builtIn();
    private boolean reconfigured;

    public ResourceIndex resources() {
        return resources;
    }

    public Nodes nodes() {
        return nodes;
    }

    public Queues queues() {
        return queues;
    }

    public Gangs gangs() {
        return gangs;
    }

    public Pods pods() {
        return pods;
    }

    public PodWriteFailures writeFailures() {
        return writeFailures;
    }

    public GpuKinds gpuKinds() {
        return gpuKinds;
    }

    public GpuChoices gpuChoices() {
        return gpuChoices;
    }

    public Seats seats() {
        return seats;
    }

    public Charges charges() {
        return charges;
    }

    public Circles circles() {
        return circles;
    }

    public Ledgers ledgers() {
        return ledgers;
    }

    public Network network() {
        return network;
    }

    public Rejections rejections() {
        return rejections;
    }

    public Loads loads() {
        return loads;
    }

    public Namespaced<BudgetFacts> budgets() {
        return budgets;
    }

    public Namespaced<QuotaFacts> quotas() {
        return quotas;
    }

    /** The namespaces in which a ResourceQuota has changed since the last call. */
    public List<String> takeChangedQuotas() {
        List<String> taken = List.copyOf(changedQuotas);
        changedQuotas.clear();
        return taken;
    }

    /** The largest fraction of the cluster that this takes, in any resource that queues share. */
    public double shareOf(Amounts used) {
        return used.dominantShare(nodes.allocatable(), resources::isShared);
    }

    /** The time of the decision that is being made. */
    public Instant now() {
        return requireNonNullElse(now, Instant.EPOCH);
    }

    /** Rises whenever a rule that is judged node by node may have come to allow more. */
    public long surroundings() {
        return seats.arrivals() + claimChanges + loads.version();
    }

    /** Rises with every event of a volume, a device or a claim. */
    public long claimEvents() {
        return claimEvents;
    }

    /** Rises whenever pods come, go or change stage, or the terms on which they could be displaced change. */
    public long movements() {
        return pods.movements() + gangs.edits() + budgets.version() + rejections.version() + layout();
    }

    public PriorityClasses priorities() {
        return priorities;
    }

    public SchedulerConfig config() {
        return config;
    }

    /** Rises whenever the nodes, the network or the terms of a queue change, and with them what could ever fit. */
    public long layout() {
        return nodes.layout() + queues.layout() + network.layout();
    }

    /** Whether the configuration changed. If so, every gang is touched. */
    public boolean apply(List<? extends Change> changes, Instant now) {
        boolean first = this.now == null;
        this.now = now;
        rejections.expire(now);
        changes.forEach(change -> apply(change, now));
        pods.followLost(changedNodes, now);
        changedNodes.clear();
        pods.followCircles(now);
        loads.expire(now);
        if (first) {
            // A node whose kubelet has started all its pods cannot be told from one that has shrunk.
            pods.latecomers().keySet().removeIf(pod -> pod.stage != Stage.BOUND);
            gangs.all().forEach(gang -> gangs.resumeHold(gang, now));
            gangs.all().forEach(gang -> Gangs.resumeStart(gang, quotas.in(gang.namespace())));
            pods.all().forEach(pod -> rejections.resume(pod, now));
            rejections.expire(now);
        }
        if (!editedQueues.isEmpty()) {
            queues.relink();
        }
        boolean everything = reconfigured;
        boolean otherGpus = gpuKinds.settle(gangs::releaseHolds);
        if (everything || otherGpus || !editedQueues.isEmpty() || !editedPriorities.isEmpty()) {
            gangs.all().stream()
                    .filter(gang -> everything
                            || isAffected(gang)
                            || (otherGpus && !gang.gpus.byRole().isEmpty()))
                    .forEach(gangs::applyTerms);
        }
        pods.recharge(gangs.takeRequeued(), now);
        if (queuesCameOrWent) {
            // A pod may be charged to a queue that its gang is not in any more.
            pods.recharge(pods.all(), now);
            queuesCameOrWent = false;
        }
        pods.reconsider(gangs.takeReshaped(), now);
        reconfigured = false;
        editedQueues.clear();
        editedPriorities.clear();
        return everything;
    }

    private boolean isAffected(Gang gang) {
        GroupFacts.Terms terms = gang.facts == null ? null : gang.facts.terms();
        return terms != null
                && (editedQueues.contains(terms.queue())
                        || (gang.queue != null
                                && gang.queue.lineage().stream().anyMatch(queue -> editedQueues.contains(queue.name())))
                        || terms.priorityClasses()
                                .anyMatch(name -> editedPriorities.contains(name)
                                        || (editedPriorities.contains("") && !priorities.exists(name))));
    }

    private void apply(Change change, Instant now) {
        switch (change) {
            case PodFacts pod -> pods.update(pod, now);
            case Change.PodGone(String uid) -> pods.remove(uid, now);
            case Change.PodTurnedAway(String uid) -> pods.turnAway(uid, now);
            case Change.PodRejected rejection -> reject(rejection, now);
            case GroupFacts group -> gangs.update(group, now);
            case Change.GroupGone(ObjectRef group) -> gangs.remove(group);
            case NodeFacts node -> updateNode(node.name(), node);
            case Change.NodeGone(String name) -> updateNode(name, null);
            case QueueFacts queue -> {
                queuesCameOrWent |= queues.named(queue.ref().name()) == null;
                if (queues.update(queue)) {
                    editedQueues.add(queue.ref().name());
                }
            }
            case Change.QueueGone(String name) -> {
                queuesCameOrWent = true;
                queues.remove(name);
                editedQueues.add(name);
            }
            case BudgetFacts budget -> budgets.update(budget.ref(), budget);
            case Change.BudgetGone(ObjectRef budget) -> budgets.update(budget, null);
            case QuotaFacts quota -> updateQuota(quota.ref(), quota);
            case Change.QuotaGone(ObjectRef quota) -> updateQuota(quota, null);
            case HyperNodeFacts hyperNode -> network.update(hyperNode.name(), hyperNode);
            case Change.HyperNodeGone(String name) -> network.update(name, null);
            case GpuKindFacts kind -> gpuKinds.update(kind);
            case Change.GpuKindGone(String name) -> gpuKinds.remove(name);
            case Change.GpuKindReportFailed(String name) -> gpuKinds.reportFailed(name, now);
            case Change.NamespaceLabelled(String name, Map<String, String> labels) -> circles.label(name, labels);
            case Change.OfStorage storage -> claimEvent(ledgers.storage.apply(storage.fact()));
            case Change.OfDevices devices -> claimEvent(ledgers.devices.apply(devices.fact()));
            case Change.LoadsMeasured measured -> loads.update(measured.byNode(), now);
            case Change.GroupRead read -> gangs.groupRead(read, now);
            case Change.ClaimRefused(String uid, String cause) -> writeFailures.claimRefused(uid, cause, now);
            case Change.PriorityClassSet priority -> updatePriority(priority.name(), priority);
            case Change.PriorityClassGone(String name) -> updatePriority(name, null);
            case Change.Configured(SchedulerConfig newConfig) -> {
                config = newConfig;
                gangs.ganged = newConfig.bindsGangs();
                PluginSettings.Volumes volumes = newConfig.volumes();
                ledgers.storage.configure(volumes.binding(), volumes.zones(), volumes.limits());
                reconfigured = true;
            }
            case Change.BindRefused(String uid, String cause) -> writeFailures.bindRefused(uid, cause, now);
            case Change.EvictionFailed(String uid) -> writeFailures.evictionFailed(uid, now);
            case Change.PodReportFailed(String uid) -> writeFailures.podReportFailed(uid, now);
            case Change.GroupReportFailed(ObjectRef group) -> gangs.groupReportFailed(group, now);
            case Change.QueueReportFailed(String name) ->
                Optional.ofNullable(queues.named(name)).ifPresent(queue -> {
                    queue.reported().failed(now);
                    queues.touched.add(queue);
                });
        }
    }

    /** Only a pod that we bound counts. One that was created with a nodeName may be rejected by a sound node that is merely full. */
    private void reject(Change.PodRejected rejection, Instant now) {
        if (pods.isPlacedByUs(rejection.pod().uid()) && rejections.add(rejection, now)) {
            Shape shape = shapes.of(rejection.needs());
            nodes.known(rejection.node())
                    .ifPresent(node -> gangs.releaseHolds(
                            Seats.holders(node, seat -> seat.state != Seat.State.TAKEN && seat.isFor(shape))));
        }
        apply(rejection.outcome(), now);
    }

    private void updateQuota(ObjectRef ref, @Nullable QuotaFacts quota) {
        if (quotas.update(ref, quota)) {
            changedQuotas.add(ref.namespace());
        }
    }

    private void updateNode(String name, @Nullable NodeFacts node) {
        long before = nodes.layout();
        gangs.releaseHolds(nodes.update(name, node));
        if (nodes.layout() != before) {
            changedNodes.add(name);
        }
    }

    /** The empty name stands for the global default. */
    private void updatePriority(String name, Change.@Nullable PriorityClassSet priority) {
        int fallback = priorities.valueOf("");
        if (priorities.update(name, priority)) {
            editedPriorities.add(name);
        }
        if (priorities.valueOf("") != fallback) {
            editedPriorities.add("");
        }
    }

    private void claimEvent(boolean matters) {
        claimEvents++;
        claimChanges += matters ? 1 : 0;
    }
}

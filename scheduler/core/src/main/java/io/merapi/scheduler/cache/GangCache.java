package io.merapi.scheduler.cache;

import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.placement.Architectures;
import io.merapi.api.resources.QuotaScopes;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.facts.podgroup.StartedWithAnnotation;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The gangs, kept up to date with their PodGroups. It collects the dirty ones, which the next cycle reconciles. */
public final class GangCache {
    private final ResourceIndex resources;
    private final TaskTemplateResolver templates;
    private final AssignmentLedger assignments;
    private final QueueCache queues;
    private final PriorityClassCache priorities;
    private final Map<String, Gang> byKey = new LinkedHashMap<>();
    private final ClusterEventCounters events;
    private final Set<Gang> dirty = new LinkedHashSet<>();
    /** The namespaces in which expected pods have stopped arriving, each with the gang that timed out. */
    private final Map<String, Gang> stalled = new HashMap<>();

    private final Set<Gang> withStalePodSpecs = new LinkedHashSet<>();
    private final Set<Gang> movedToOtherQueue = new LinkedHashSet<>();
    boolean gangPluginEnabled = true;

    GangCache(
            ResourceIndex resources,
            ShapeInterner shapes,
            AssignmentLedger assignments,
            QueueCache queues,
            PriorityClassCache priorities,
            GpuKindCache gpuKinds,
            ClusterEventCounters events) {
        this.events = events;
        this.resources = resources;
        this.templates = new TaskTemplateResolver(shapes, priorities, gpuKinds);
        this.assignments = assignments;
        this.queues = queues;
        this.priorities = priorities;
    }

    public int priority(Gang gang) {
        return gang.priority().value();
    }

    /**
     * Fixes the priority of a gang that has begun to run. Once it stops running, its priority follows its class again.
     */
    public void updatePriority(Gang gang) {
        int before = priority(gang);
        gang.priority().update();
        events.recordIf(priority(gang) != before, ClusterEvent.POD_GROUP_CHANGED);
    }

    /**
     * Caps the gang's priority, and says whether that changed anything. To lift the cap, pass the largest int and an
     * empty cause.
     */
    public boolean limitPriority(Gang gang, int most, String cause) {
        boolean changes = gang.priority().limitTo(most, cause);
        if (changes) {
            events.record(ClusterEvent.POD_GROUP_CHANGED);
            markDirty(gang);
        }
        return changes;
    }

    /** Caps the gang's priority for the sake of a QueuePolicy, or with null lifts that cap. */
    public void limitPriorityByPolicy(Gang gang, @Nullable Integer most) {
        if (most != null || gang.priority().isLimitedByPolicy()) {
            int before = priority(gang);
            gang.priority().setPolicyLimit(most);
            events.recordIf(priority(gang) != before, ClusterEvent.POD_GROUP_CHANGED);
        }
    }

    /**
     * Reads back the annotation merapi.io/started-with. Whoever may write a PodGroup can forge it. So it is read only
     * when the scheduler starts, and its priority is ignored where a ResourceQuota or a QueuePolicy limits the
     * priority classes.
     */
    void resumeStartedWith(Gang gang, Collection<ResourceQuotaFacts> quotas) {
        PodGroupFacts group = gang.facts;
        StartedWithAnnotation annotation = group == null ? null : group.status().startedWith();
        if (group == null || annotation == null) {
            return;
        }
        gang.lastBoundMinimum().resume(annotation, group.status().running());
        // This can only move the start back, which shortens the gang's own protection.
        if (annotation.since() != null && gang.pods().count(PodStage.PLACED) > 0) {
            gang.lifecycle().podBoundAt(annotation.since());
        }
        QueueInfo queue = queues.named(group.spec().queue());
        if (annotation.priority() != null
                && (queue == null || queue.policy.priorityClasses().isEmpty())
                && quotas.stream().noneMatch(quota -> quota.hasScope(QuotaScopes.PRIORITY_CLASS))) {
            gang.priority().resume(annotation.priority());
        }
    }

    public Collection<Gang> all() {
        return byKey.values();
    }

    /** Has the gang reconciled in this cycle, or in the next if none is running. */
    public void markDirty(Gang gang) {
        dirty.add(gang);
    }

    /**
     * Records that the gang's expected pods did not arrive. The namespace's quota may be spent, so no gang there holds
     * placeholders until a vcjob's pod arrives.
     */
    public void markStalled(Gang gang) {
        stalled.put(gang.namespace(), gang);
    }

    public boolean isStalled(String namespace) {
        return stalled.containsKey(namespace);
    }

    public List<Gang> takeDirty() {
        var taken = List.copyOf(dirty);
        dirty.clear();
        return taken;
    }

    void update(PodGroupFacts group, Instant now) {
        Gang gang = getOrCreate(group.ref().namespace(), group.ref().name());
        PodGroupFacts before = gang.facts;
        List<GangTopology.SubGroupPolicyFacts> subGroupPolicies =
                gang.topology().subGroupPolicies();
        String revision = gang.revision();
        gang.facts = group;
        gang.statusWrites().observe(group.status());
        if (before == null) {
            gang.lifecycle().groupAdded(group.status().phase(), now);
            if (gang.lifecycle().isEnqueued() && group.status().phase() != PodGroupPhase.INQUEUE) {
                gang.expectedPods().end();
            }

            if (!group.status().gpus().equals(GpuChoiceAnnotation.NONE)) {
                gang.gpuTasks = gang.gpuTasks.with(group.status().gpus());
                withStalePodSpecs.add(gang);
            }
        }
        if (before == null || !before.spec().equals(group.spec())) {
            applySpec(gang);
        }
        markDirty(gang);
        if (!subGroupPolicies.equals(gang.topology().subGroupPolicies())
                || (!revision.equals(gang.revision()) && !gang.pods().isEmpty())) {
            withStalePodSpecs.add(gang);
        }
    }

    /** The pods whose sub-groups, architectures, card sharing, kinds of GPU or revision may have changed since the last call. */
    List<PodInfo> takeStalePods() {
        List<PodInfo> pods = withStalePodSpecs.stream()
                .flatMap(gang -> gang.pods().all().stream())
                .toList();
        withStalePodSpecs.clear();
        return pods;
    }

    /** The pods of the gangs whose queue has changed since the last call. */
    List<PodInfo> takePodsOfMovedGangs() {
        List<PodInfo> pods = movedToOtherQueue.stream()
                .flatMap(gang -> gang.pods().all().stream())
                .toList();
        movedToOtherQueue.clear();
        return pods;
    }

    void remove(ObjectRef group) {
        Gang gang = byKey.get(group.key());
        if (gang == null) {
            return;
        }
        if (!gang.topology().subGroupPolicies().isEmpty() || !gang.gpuTasks.equals(GpuTasks.NONE)) {
            withStalePodSpecs.add(gang);
        }
        stalled.remove(gang.namespace(), gang);
        gang.forgetGroup();
        applySpec(gang);
        forgetIfEmpty(gang);
    }

    /**
     * Applies the PodGroup's present spec. Whatever was held under the old spec is released, and must be placed again.
     */
    void applySpec(Gang gang) {
        PodGroupFacts.Spec spec = gang.facts == null ? null : gang.facts.spec();
        events.record(ClusterEvent.POD_GROUP_CHANGED);
        gang.hold().releaseAll();
        gang.minimum = spec != null && gangPluginEnabled ? GangMinimum.of(spec) : GangMinimum.ONE;
        gang.lastBoundMinimum().onMinimumChanged();
        gang.minResources = spec == null
                ? ResourceVector.NONE
                : resources.toVector(AnyGpuMinResources.resolve(spec.minResources(), templates.gpuKinds()));
        QueueInfo queue = spec == null ? null : queues.named(spec.queue());
        Architectures architectures = architectures(spec, queue);
        CardSharingRule cardSharing = CardSharingRule.of(spec);
        if (!architectures.names().equals(gang.architectures.names())
                || !cardSharing.equals(gang.cardSharing)
                || !gang.vendor.equals(GroupVendor.NONE)) {
            withStalePodSpecs.add(gang);
        }
        gang.architectures = architectures;
        gang.cardSharing = cardSharing;
        templates.setExpectedPods(gang, spec);
        String queueName = spec == null ? "" : spec.queue();
        if (!Objects.equals(queue, gang.queue) || !queueName.equals(gang.queueName)) {
            gang.queueCharge().clear();
            if (gang.queue != null) {
                gang.queue.setActive(gang, false);
            }
            gang.queue = queue;
            gang.queueName = queueName;
            movedToOtherQueue.add(gang);
        }
        markDirty(gang);
    }

    private static Architectures architectures(PodGroupFacts.@Nullable Spec spec, @Nullable QueueInfo queue) {
        Architectures nearest = spec == null ? Architectures.UNSET : spec.architectures();
        for (QueueInfo each = queue; each != null; each = each.parent) {
            nearest = nearest.or(each.spec().options().architectures());
        }
        return nearest;
    }

    void podArrived(Gang gang, PodInfo pod, Instant now) {
        if (gang.pods().count(PodStage.PLACED) > 0
                && pod.facts.node().isEmpty()
                && !gang.expectedPods().outstanding().containsKey(pod.taskKey())) {
            gang.minMemberFreshness().podArrived();
        }
        gang.expectedPods().podArrived(pod, now);
        gang.setImages(pod.facts.role(), pod.facts.images());
        gang.lifecycle().podAdded(now);
        if (gang.expectedPods().isVcjob()) {
            stalled.remove(gang.namespace());
        }
    }

    public void releaseHolds(List<Gang> holders) {
        for (Gang holder : holders) {
            holder.hold().releaseAll();
            markDirty(holder);
        }
    }

    void groupRead(Change.PodGroupRead read, Instant now) {
        Gang gang = byKey.get(read.group().key());
        if (gang != null) {
            gang.minMemberFreshness()
                    .readFinished(
                            read.podsSeen(),
                            gang.facts != null && gang.facts.spec().equals(read.spec()),
                            now);
            markDirty(gang);
        }
    }

    void statusWriteFailed(ObjectRef group, Instant now) {
        Gang gang = byKey.get(group.key());
        if (gang != null) {
            gang.statusWrites().failed(now);
            markDirty(gang);
        }
    }

    Gang getOrCreate(String namespace, String name) {
        return byKey.computeIfAbsent(namespace + "/" + name, _ -> new Gang(namespace, name, assignments, priorities));
    }

    void forgetIfEmpty(Gang gang) {
        markDirty(gang);
        if (gang.facts == null && gang.pods().isEmpty()) {
            byKey.remove(gang.key());
        }
    }
}

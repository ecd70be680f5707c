package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuChoice;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.api.placement.Architectures;
import io.merapi.api.resources.QuotaScopes;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.facts.podgroup.StartedWithAnnotation;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps gangs in step with their groups, and notes each one that is affected by anything. */
public final class GangCache {
    private final ResourceIndex resources;
    private final ShapeInterner shapes;
    private final AssignmentLedger assignments;
    private final QueueCache queues;
    private final PriorityClassCache priorities;
    private final Map<String, Gang> byKey = new LinkedHashMap<>();
    private final ClusterEvents events;
    private final Set<Gang> dirty = new LinkedHashSet<>();
    /** For each namespace whose pods have stopped coming, the gang that showed it. */
    private final Map<String, Gang> stalled = new HashMap<>();

    private final Set<Gang> withStalePodSpecs = new LinkedHashSet<>();
    private final Set<Gang> movedToOtherQueue = new LinkedHashSet<>();
    private final GpuKindCache gpuKinds;
    boolean gangPluginEnabled = true;

    GangCache(
            ResourceIndex resources,
            ShapeInterner shapes,
            AssignmentLedger assignments,
            QueueCache queues,
            PriorityClassCache priorities,
            GpuKindCache gpuKinds,
            ClusterEvents events) {
        this.events = events;
        this.gpuKinds = gpuKinds;
        this.resources = resources;
        this.shapes = shapes;
        this.assignments = assignments;
        this.queues = queues;
        this.priorities = priorities;
    }

    public int priority(Gang gang) {
        return gang.priority().value();
    }

    /** Fixes the priority of a gang that has begun to run, and frees that of one which has stopped. */
    public void updatePriority(Gang gang) {
        int before = priority(gang);
        gang.priority().update();
        events.recordIf(priority(gang) != before, ClusterEvent.POD_GROUP_CHANGED);
    }

    /** Says whether that changed anything. An empty cause goes with no limit. */
    public boolean limitPriority(Gang gang, int most, String cause) {
        boolean changes = gang.priority().limitTo(most, cause);
        if (changes) {
            events.record(ClusterEvent.POD_GROUP_CHANGED);
            markDirty(gang);
        }
        return changes;
    }

    /**
     * Whoever may write a group can write this note too. So it is read only when the scheduler starts, and its priority is ignored where a
     * ResourceQuota limits the classes that a group may have.
     */
    static void resumeStart(Gang gang, Collection<ResourceQuotaFacts> quotas) {
        PodGroupFacts group = gang.facts;
        StartedWithAnnotation note = group == null ? null : group.status().startedWith();
        if (group == null || note == null) {
            return;
        }
        gang.startedMinimum().resume(note, group.status().running());
        if (note.priority() != null && quotas.stream().noneMatch(quota -> quota.hasScope(QuotaScopes.PRIORITY_CLASS))) {
            gang.priority().resume(note.priority());
        }
    }

    public Collection<Gang> all() {
        return byKey.values();
    }

    /** Asks for a gang to be looked at again. */
    public void markDirty(Gang gang) {
        dirty.add(gang);
    }

    /** The gang's forecast pods did not come. Until some do, those of its namespace are not waited for: its quota may be spent. */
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
        List<GangTopology.SubGroupPolicyFacts> divisions = gang.topology().subGroupPolicies();
        gang.facts = group;
        gang.statusWrites().observe(group.status());
        if (before == null) {
            gang.lifecycle().groupAdded(group.status().phase(), now);
            if (gang.lifecycle().isEnqueued() && group.status().phase() != PodGroupPhase.INQUEUE) {
                gang.expectedPods().end();
            }

            if (!group.status().gpus().equals(GpuChoice.NONE)) {
                gang.gpuTasks = gang.gpuTasks.with(group.status().gpus());
                withStalePodSpecs.add(gang);
            }
        }
        if (before == null || !before.spec().equals(group.spec())) {
            applySpec(gang);
        }
        markDirty(gang);
        if (!divisions.equals(gang.topology().subGroupPolicies())) {
            withStalePodSpecs.add(gang);
        }
    }

    /** The pods whose sub-groups, architectures or kinds of GPU may have changed since the last call. */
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

    /** Room that was held under other terms is given back, to be won again under these. */
    void applySpec(Gang gang) {
        PodGroupFacts.Spec spec = gang.facts == null ? null : gang.facts.spec();
        events.record(ClusterEvent.POD_GROUP_CHANGED);
        gang.hold().releaseAll();
        gang.minimum = spec != null && gangPluginEnabled ? GangMinimum.of(spec) : GangMinimum.ONE;
        gang.startedMinimum().onMinimumChanged();
        gang.minResources = spec == null ? ResourceVector.NONE : resources.toVector(spec.minResources());
        QueueInfo queue = spec == null ? null : queues.named(spec.queue());
        Architectures architectures = architectures(spec, queue);
        if (!architectures.names().equals(gang.architectures.names())) {
            withStalePodSpecs.add(gang);
        }
        gang.architectures = architectures;
        setExpectedPods(gang, spec == null ? List.of() : spec.tasks());
        String queueName = spec == null ? "" : spec.queue();
        if (!Objects.equals(queue, gang.queue) || !queueName.equals(gang.queueName)) {
            gang.clearQueueCharge();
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
        Architectures said = spec == null ? Architectures.UNSET : spec.architectures();
        for (QueueInfo each = queue; each != null; each = each.parent) {
            said = said.or(each.spec().options().architectures());
        }
        return said;
    }

    private void setExpectedPods(Gang gang, List<PodGroupFacts.TaskTemplate> tasks) {
        List<PodSetKey> podSetKeys = new ArrayList<>();
        Map<String, GpuTasks.Task> gpuTasks = new LinkedHashMap<>();
        for (PodGroupFacts.TaskTemplate task : tasks) {
            int priority = requireNonNullElse(task.priority(), priorities.valueOf(task.priorityClass()));
            PodNodeRequirements needs = task.requirements().withArchitectures(gang.architectures.names());
            GpuRequest request = task.gpu();
            if (request == null) {
                podSetKeys.add(new PodSetKey(task.role(), priority, shapes.of(needs), ResolvedPodConstraints.NONE));
                gang.noteImages(task.role(), task.images());
            } else {
                List<ResolvedGpuKind> models = request.eligibleKinds(gpuKinds.models());
                models.forEach(model -> podSetKeys.add(new PodSetKey(
                        task.role(),
                        priority,
                        shapes.of(needs.withGpus(request, model)),
                        ResolvedPodConstraints.NONE)));
                gpuTasks.put(
                        task.role(),
                        new GpuTasks.Task(
                                task.replicas(),
                                request,
                                models.stream().map(ResolvedGpuKind::name).toList()));
            }
        }
        if (!gpuTasks.isEmpty() || !gang.gpuTasks.byRole().isEmpty()) {
            gang.gpuTasks = new GpuTasks(gpuTasks, gang.gpuTasks.choice());
        }
        gang.expectedPods().setTasks(tasks.size(), podSetKeys);
        tasks.forEach(task -> gang.expectedPods()
                .setReplicas(
                        task.role(),
                        gpuTasks.containsKey(task.role())
                                ? gang.gpuTasks.sizes(task.role())
                                : Map.of(task.requirements().hardware().gpuKind(), task.replicas())));
    }

    void podArrived(Gang gang, PodInfo pod, Instant now) {
        if (gang.pods().count(PodStage.PLACED) > 0
                && pod.facts.node().isEmpty()
                && !gang.expectedPods().outstanding().containsKey(pod.taskKey())) {
            gang.minMemberFreshness().podArrived();
        }
        gang.expectedPods().podArrived(pod, now);
        gang.noteImages(pod.facts.role(), pod.facts.images());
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

    void groupReportFailed(ObjectRef group, Instant now) {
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

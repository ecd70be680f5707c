package io.merapi.scheduler.gpu;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Names;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.gpu.NodeGpuResource;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GpuTasks;
import io.merapi.scheduler.cache.OneVendorTasks;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.TaskGpuKindKey;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.Placer;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps each gang's choice of GPU kinds valid, and applies a new choice. */
public final class GpuKindChoiceReconciler {

    private static final Set<PodStage> COMMITTED = EnumSet.of(
            PodStage.SUCCEEDED,
            PodStage.FAILED,
            PodStage.BACKOFF_ASSIGNED,
            PodStage.ASSIGNED,
            PodStage.ASSUMED,
            PodStage.BOUND,
            PodStage.RUNNING);

    static final Set<PodStage> BEGUN =
            EnumSet.of(PodStage.SUCCEEDED, PodStage.FAILED, PodStage.ASSUMED, PodStage.BOUND, PodStage.RUNNING);

    private final ClusterCache cache;
    private final GpuVendorLimits vendors;
    private final SwitchablePodsFinder switchablePods;

    public GpuKindChoiceReconciler(ClusterCache cache, Framework framework, Placer placer) {
        this.cache = cache;
        this.vendors = new GpuVendorLimits(cache, framework, placer);
        this.switchablePods = new SwitchablePodsFinder(vendors, new GpuKindSearch(cache.resources(), placer));
    }

    public GpuVendorLimits vendors() {
        return vendors;
    }

    public SwitchablePodsFinder switchablePods() {
        return switchablePods;
    }

    /**
     * Gives its best kind to each task that has not started and has no kind, or has one that no longer meets its
     * request. In a job that keeps to one vendor, that is the vendor which its tasks have now, if it is still open.
     */
    public void ensureValidChoice(Gang gang) {
        gang.gpuTasks().byRole().forEach((role, task) -> followRenamedKind(gang, role, task));
        Set<String> open = vendors.open(gang, role -> isCommitted(gang, role));
        if (open == null) {
            ensureValidChoice(gang, null);
            return;
        }
        OneVendorTasks tasks = requireNonNull(gang.gpuTasks().oneVendor());
        Set<String> bestFirst =
                tasks.vendorsOf(gang.gpuTasks().byRole().values().stream().flatMap(task -> task.kinds().stream()));
        ensureValidChoice(
                gang,
                Stream.concat(GpuVendorLimits.chosen(gang, tasks).stream(), bestFirst.stream())
                        .filter(open::contains)
                        .limit(1)
                        .collect(Collectors.toSet()));
    }

    /**
     * A node's GPUs get another kind when a GpuKind is declared for them, or when the labels that their kind is derived
     * from change. If that ends the kind of a task that has begun, the task goes on with the new one.
     */
    private void followRenamedKind(Gang gang, String role, GpuTasks.Task task) {
        Set<String> chosen = gang.gpuTasks().choice().kinds(role);
        if (chosen.size() != 1
                || task.kinds().containsAll(chosen)
                || cache.gpuKinds().models().stream().anyMatch(kind -> chosen.contains(kind.name()))) {
            return;
        }
        gang.pods().in(BEGUN).stream()
                .filter(pod -> pod.facts().role().equals(role))
                .flatMap(pod -> kindsUsedBy(pod.assignment()))
                .filter(task.kinds()::contains)
                .findFirst()
                .ifPresent(kind -> cache.setGpuChoice(
                        gang,
                        role,
                        gang.gpuTasks().choice().with(role, kind),
                        Map.of(kind, Math.max(0, task.replicas() - gang.pods().count(role, BEGUN)))));
    }

    private Stream<String> kindsUsedBy(@Nullable Assignment assignment) {
        Pool pool = assignment == null ? null : assignment.node().pool();
        if (assignment == null || pool == null) {
            return Stream.empty();
        }
        return pool.gpus().stream()
                .filter(gpu -> assignment.request().get(cache.resources().position(gpu.resource())) > 0)
                .map(NodeGpuResource::kind);
    }

    /** After some tasks have been given these kinds, gives the same vendor to those that had no pods to switch. */
    void followVendorOf(Gang gang, Stream<String> kinds) {
        ensureValidChoice(gang, requireNonNull(gang.gpuTasks().oneVendor()).vendorsOf(kinds));
    }

    /** The kinds that meet the task's request and are of these vendors, or of any if that is null. */
    static List<String> kindsOf(Gang gang, GpuTasks.Task task, @Nullable Set<String> vendors) {
        OneVendorTasks tasks = gang.gpuTasks().oneVendor();
        return tasks == null || vendors == null
                ? task.kinds()
                : task.kinds().stream()
                        .filter(kind -> tasks.isOf(vendors, kind))
                        .toList();
    }

    private void ensureValidChoice(Gang gang, @Nullable Set<String> ofVendors) {
        gang.gpuTasks().byRole().forEach((role, task) -> {
            List<String> kinds = kindsOf(gang, task, ofVendors);
            Set<String> chosen = gang.gpuTasks().choice().kinds(role);
            if ((!chosen.isEmpty() && kinds.containsAll(chosen)) || (!chosen.isEmpty() && isCommitted(gang, role))) {
                return;
            }
            if (!kinds.isEmpty()) {
                // The choice is lost when a PodGroup is deleted, while the task's pods may run on. If so, their kind is
                // taken.
                String kind = gang.pods().in(BEGUN).stream()
                        .map(PodInfo::taskKey)
                        .filter(taskKey -> taskKey.role().equals(role) && kinds.contains(taskKey.gpuKind()))
                        .map(TaskGpuKindKey::gpuKind)
                        .findFirst()
                        .orElse(kinds.getFirst());
                cache.setGpuChoice(
                        gang, role, gang.gpuTasks().choice().with(role, kind), Map.of(kind, task.replicas()));
            } else if (!chosen.isEmpty()) {
                cache.setGpuChoice(gang, role, gang.gpuTasks().choice().without(role), Map.of());
            }
        });
    }

    static boolean isCommitted(Gang gang, String role) {
        return gang.pods().count(role, COMMITTED) > 0 || gang.hold().placeholderCount(role) > 0;
    }

    static boolean hasNoPods(Gang gang, String role) {
        return !isCommitted(gang, role) && gang.pods().count(role, PodStage.UNPLACED) == 0;
    }

    /**
     * Whether the job controller has yet to delete pods of an earlier choice. Going back to that choice now would bind
     * pods that it is deleting.
     */
    private static boolean isBeingReplaced(Gang gang) {
        return gang.pods().stream(Set.of(PodStage.LEAVING))
                .anyMatch(pod -> pod.facts().node().isEmpty() && pod.facts().status() != PodFacts.Status.TERMINATING);
    }

    /**
     * Gives these kinds to the task's switchable pods. As many pods as possible keep the kind that they have.
     */
    void choose(Gang gang, String role, Map<String, Integer> byKind) {
        GpuChoiceAnnotation before = gang.gpuTasks().choice();
        if (!requireNonNull(gang.facts()).spec().mixesGpuKinds()) {
            cache.setGpuChoice(
                    gang, role, before.with(role, byKind.keySet().iterator().next()), byKind);
            return;
        }
        int replicas = requireNonNull(gang.gpuTasks().byRole().get(role)).replicas();
        Map<String, BitSet> indexes = before.indexes(role, replicas);
        Map<String, Integer> lacking = new LinkedHashMap<>(byKind);
        var moving = new BitSet();
        if (hasNoPods(gang, role)) {
            moving.set(0, replicas);
        } else {
            for (PodInfo pod : gang.pods().in(PodStage.WAITING)) {
                int index = Names.podIndex(pod.ref().name());
                if (pod.facts().role().equals(role)
                        && index >= 0
                        && lacking.merge(pod.taskKey().gpuKind(), -1, Integer::sum) < 0) {
                    moving.set(Math.min(index, replicas - 1));
                }
            }
        }
        lacking.values().removeIf(count -> count <= 0);
        indexes.values().forEach(own -> own.andNot(moving));
        Iterator<Integer> next = moving.stream().iterator();
        String last = "";
        for (var kind : lacking.entrySet()) {
            last = kind.getKey();
            for (int pod = 0; pod < kind.getValue() && next.hasNext(); pod++) {
                indexes.computeIfAbsent(last, _ -> new BitSet()).set(next.next());
            }
        }
        while (next.hasNext()) {
            indexes.computeIfAbsent(last, _ -> new BitSet()).set(next.next());
        }
        cache.setGpuChoice(gang, role, before.with(role, indexes), lacking);
    }

    /**
     * Whether the gang may be given other kinds at its next turn. If it is backing off, it is reconciled when that
     * ends.
     */
    public boolean maySwitchNow(Gang gang, CurrentCycle cycle) {
        return cycle.isDue(GpuSwitchBackoff.of(gang).until(), gang) && !isBeingReplaced(gang);
    }
}

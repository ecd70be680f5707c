package io.merapi.scheduler.gpu;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Names;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.GpuTasks;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodSetKey;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.SwitchableGpuPods;
import io.merapi.scheduler.cache.TaskGpuKindKey;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Keeps each gang's choice of GPU kinds valid, says which of its pods could have another kind, and applies a new
 * choice.
 */
public final class GpuKindChoiceReconciler {

    private static final Set<PodStage> COMMITTED = EnumSet.of(
            PodStage.SUCCEEDED,
            PodStage.FAILED,
            PodStage.BACKOFF_ASSIGNED,
            PodStage.ASSIGNED,
            PodStage.ASSUMED,
            PodStage.BOUND,
            PodStage.RUNNING);

    private static final Set<PodStage> BEGUN =
            EnumSet.of(PodStage.SUCCEEDED, PodStage.FAILED, PodStage.ASSUMED, PodStage.BOUND, PodStage.RUNNING);

    private final ClusterCache cache;

    public GpuKindChoiceReconciler(ClusterCache cache) {
        this.cache = cache;
    }

    /**
     * Gives its best kind to each task that has not started and has no kind, or has one that no longer meets its
     * request.
     */
    public void ensureValidChoice(Gang gang) {
        gang.gpuTasks().byRole().forEach((role, task) -> {
            Set<String> chosen = gang.gpuTasks().choice().kinds(role);
            if ((!chosen.isEmpty() && task.kinds().containsAll(chosen))
                    || (!chosen.isEmpty() && isCommitted(gang, role))) {
                return;
            }
            if (!task.kinds().isEmpty()) {
                // The choice is lost when a PodGroup is deleted, while the task's pods may run on. If so, their kind is
                // taken.
                String kind = gang.pods().in(BEGUN).stream()
                        .map(PodInfo::taskKey)
                        .filter(taskKey ->
                                taskKey.role().equals(role) && task.kinds().contains(taskKey.gpuKind()))
                        .map(TaskGpuKindKey::gpuKind)
                        .findFirst()
                        .orElse(task.kinds().getFirst());
                cache.setGpuChoice(
                        gang, role, gang.gpuTasks().choice().with(role, kind), Map.of(kind, task.replicas()));
            } else if (!chosen.isEmpty()) {
                cache.setGpuChoice(gang, role, gang.gpuTasks().choice().without(role), Map.of());
            }
        });
    }

    private static boolean isCommitted(Gang gang, String role) {
        return gang.pods().count(role, COMMITTED) > 0 || gang.hold().placeholderCount(role) > 0;
    }

    /**
     * In a gang that may mix kinds, pods can be switched one by one once they all exist. Otherwise a task is switched
     * as a whole, before any of its pods has an assignment.
     */
    public SwitchableGpuPods switchablePods(Gang gang, Map<PodSetKey, Integer> pending) {
        PodGroupFacts group = gang.facts();
        if (gang.gpuTasks().byRole().isEmpty() || group == null) {
            return SwitchableGpuPods.NONE;
        }
        boolean mixed = group.spec().mixesGpuKinds();
        Map<String, List<PodSetKey>> podSetsByRole =
                pending.keySet().stream().collect(Collectors.groupingBy(PodSetKey::role));
        GangMinimum unassigned = gang.unassignedMinimum();
        Map<String, SwitchableGpuPods.Task> tasks = new TreeMap<>();
        gang.gpuTasks().byRole().forEach((role, task) -> {
            List<PodSetKey> podSetKeys = podSetsByRole.getOrDefault(role, List.of());
            boolean movable = mixed
                    ? task.replicas() <= GpuTasks.MAX_MIXED_PODS && (hasNoPods(gang, role) || !expectsPods(gang, role))
                    : !isCommitted(gang, role);
            boolean hasOther = podSetKeys.stream()
                    .anyMatch(podSetKey -> task.kinds().stream()
                            .anyMatch(kind -> !kind.equals(podSetKey.taskKey().gpuKind())));
            if (movable && hasOther) {
                Map<String, Integer> byKind = new TreeMap<>();
                podSetKeys.forEach(podSetKey ->
                        byKind.merge(podSetKey.taskKey().gpuKind(), pending.getOrDefault(podSetKey, 0), Integer::sum));
                PodSetKey model = podSetKeys.getFirst();
                List<PodSetKey> options = task.kinds().stream()
                        .map(kind -> ofKind(gang, model, kind))
                        .toList();
                tasks.put(role, new SwitchableGpuPods.Task(options, byKind, unassigned.of(role)));
            }
        });
        return tasks.isEmpty() ? SwitchableGpuPods.NONE : new SwitchableGpuPods(tasks, mixed);
    }

    /** The same pods as they would be if one unbound task had another kind, for each such task and kind. */
    public List<Map<PodSetKey, Integer>> withOtherKinds(Gang gang, Map<PodSetKey, Integer> pods) {
        List<Map<PodSetKey, Integer>> alternatives = new ArrayList<>();
        gang.gpuTasks().byRole().forEach((role, task) -> {
            if (gang.pods().count(role, BEGUN) > 0) {
                return;
            }
            for (String kind : task.kinds()) {
                Map<PodSetKey, Integer> other = new LinkedHashMap<>();
                pods.forEach((podSetKey, count) -> other.merge(
                        podSetKey.role().equals(role) ? ofKind(gang, podSetKey, kind) : podSetKey,
                        count,
                        Integer::sum));
                if (!gang.gpuTasks().choice().kinds(role).equals(Set.of(kind))) {
                    alternatives.add(other);
                }
            }
        });
        return alternatives;
    }

    private static PodSetKey ofKind(Gang gang, PodSetKey model, String kind) {
        return new PodSetKey(
                model.role(),
                model.priority(),
                gang.expectedPods()
                        .podSetKey(new TaskGpuKindKey(model.role(), kind))
                        .shape(),
                model.constraints());
    }

    private static boolean hasNoPods(Gang gang, String role) {
        return !isCommitted(gang, role) && gang.pods().count(role, PodStage.UNPLACED) == 0;
    }

    private static boolean expectsPods(Gang gang, String role) {
        return gang.expectedPods().outstanding().keySet().stream()
                .anyMatch(taskKey -> taskKey.role().equals(role));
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
     * Gives these kinds to the task's {@link #switchablePods}. As many pods as possible keep the kind that they have.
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

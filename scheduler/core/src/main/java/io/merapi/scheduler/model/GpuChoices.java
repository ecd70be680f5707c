package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Names;
import io.merapi.api.gpu.GpuChoice;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.PodFacts;
import java.time.Instant;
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

/** Keeps each gang's choice of GPU kinds valid, says which of its pods could have another, and carries a new choice through the model. */
public final class GpuChoices {
    /** The controller runs no larger job. */
    static final int MOST_MIXED = 100_000;

    private static final Set<Stage> COMMITTED = EnumSet.of(
            Stage.SUCCEEDED,
            Stage.FAILED,
            Stage.REFUSED_SEATED,
            Stage.SEATED,
            Stage.ASSUMED,
            Stage.BOUND,
            Stage.RUNNING);

    private static final Set<Stage> BEGUN =
            EnumSet.of(Stage.SUCCEEDED, Stage.FAILED, Stage.ASSUMED, Stage.BOUND, Stage.RUNNING);

    private final Pods pods;
    private final Gangs gangs;

    GpuChoices(Pods pods, Gangs gangs) {
        this.pods = pods;
        this.gangs = gangs;
    }

    /** Gives its best kind to each task that has not begun, and has none or one that no longer will do. */
    public void settle(Gang gang, Instant now) {
        gang.gpus.byRole().forEach((role, task) -> {
            Set<String> chosen = gang.gpus.choice().kinds(role);
            if ((!chosen.isEmpty() && task.kinds().containsAll(chosen))
                    || (!chosen.isEmpty() && isCommitted(gang, role))) {
                return;
            }
            if (!task.kinds().isEmpty()) {
                // The choice goes with a PodGroup that is deleted, and the task's pods may run on.
                String kind = gang.roster().in(BEGUN).stream()
                        .map(Member::lot)
                        .filter(lot -> lot.role().equals(role) && task.kinds().contains(lot.gpuKind()))
                        .map(Lot::gpuKind)
                        .findFirst()
                        .orElse(task.kinds().getFirst());
                adopt(gang, role, gang.gpus.choice().with(role, kind), Map.of(kind, task.replicas()), now);
            } else if (!chosen.isEmpty()) {
                adopt(gang, role, gang.gpus.choice().without(role), Map.of(), now);
            }
        });
    }

    private static boolean isCommitted(Gang gang, String role) {
        return gang.roster().count(role, COMMITTED) > 0 || gang.hold().openSeats(role) > 0;
    }

    /** Pods that may differ can be given another kind one by one, once they all exist. Others only together, before any has room. */
    public Leeway leeway(Gang gang, Map<Slot, Integer> wanting) {
        GroupFacts group = gang.facts;
        if (gang.gpus.byRole().isEmpty() || group == null) {
            return Leeway.NONE;
        }
        boolean mixed = group.terms().mixesGpuKinds();
        Map<String, List<Slot>> slotsByRole = wanting.keySet().stream().collect(Collectors.groupingBy(Slot::role));
        Minimum unseated = gang.unseated();
        Map<String, Leeway.Task> tasks = new TreeMap<>();
        gang.gpus.byRole().forEach((role, task) -> {
            List<Slot> slots = slotsByRole.getOrDefault(role, List.of());
            boolean movable = mixed
                    ? task.replicas() <= MOST_MIXED && (isFresh(gang, role) || !isComing(gang, role))
                    : !isCommitted(gang, role);
            boolean hasOther = slots.stream()
                    .anyMatch(slot -> task.kinds().stream()
                            .anyMatch(kind -> !kind.equals(slot.lot().gpuKind())));
            if (movable && hasOther) {
                Map<String, Integer> byKind = new TreeMap<>();
                slots.forEach(slot -> byKind.merge(slot.lot().gpuKind(), wanting.getOrDefault(slot, 0), Integer::sum));
                Slot model = slots.getFirst();
                List<Slot> options = task.kinds().stream()
                        .map(kind -> ofKind(gang, model, kind))
                        .toList();
                tasks.put(role, new Leeway.Task(options, byKind, unseated.of(role)));
            }
        });
        return tasks.isEmpty() ? Leeway.NONE : new Leeway(tasks, mixed);
    }

    /** The same pods as they would be if one task that has yet to be bound had another kind, for each such task and kind. */
    public List<Map<Slot, Integer>> withOtherKinds(Gang gang, Map<Slot, Integer> pods) {
        List<Map<Slot, Integer>> alternatives = new ArrayList<>();
        gang.gpus.byRole().forEach((role, task) -> {
            if (gang.roster().count(role, BEGUN) > 0) {
                return;
            }
            for (String kind : task.kinds()) {
                Map<Slot, Integer> other = new LinkedHashMap<>();
                pods.forEach((slot, count) ->
                        other.merge(slot.role().equals(role) ? ofKind(gang, slot, kind) : slot, count, Integer::sum));
                if (!gang.gpus.choice().kinds(role).equals(Set.of(kind))) {
                    alternatives.add(other);
                }
            }
        });
        return alternatives;
    }

    private static Slot ofKind(Gang gang, Slot model, String kind) {
        return new Slot(
                model.role(),
                model.priority(),
                gang.forecast().slot(new Lot(model.role(), kind)).shape(),
                model.bonds());
    }

    private static boolean isFresh(Gang gang, String role) {
        return !isCommitted(gang, role) && gang.roster().count(role, Stage.UNPLACED) == 0;
    }

    private static boolean isComing(Gang gang, String role) {
        return gang.forecast().outstanding().keySet().stream()
                .anyMatch(lot -> lot.role().equals(role));
    }

    /** Whether the controller has yet to remove pods of an earlier choice. Going back to that one now would bind pods that it is deleting. */
    public boolean isBeingReplaced(Gang gang) {
        return gang.roster()
                .some(Set.of(Stage.LEAVING))
                .anyMatch(pod -> pod.facts.node().isEmpty() && pod.facts.status() != PodFacts.Status.TERMINATING);
    }

    /** Gives the role's pods that have {@link #leeway} these kinds. As many as can keep the one that they have. */
    public void choose(Gang gang, String role, Map<String, Integer> byKind, Instant now) {
        GpuChoice before = gang.gpus.choice();
        if (!requireNonNull(gang.facts).terms().mixesGpuKinds()) {
            adopt(gang, role, before.with(role, byKind.keySet().iterator().next()), byKind, now);
            return;
        }
        int replicas = requireNonNull(gang.gpus.byRole().get(role)).replicas();
        Map<String, BitSet> indexes = before.indexes(role, replicas);
        Map<String, Integer> lacking = new LinkedHashMap<>(byKind);
        var moving = new BitSet();
        if (isFresh(gang, role)) {
            moving.set(0, replicas);
        } else {
            for (Member pod : gang.roster().in(Stage.WAITING)) {
                int index = Names.podIndex(pod.ref().name());
                if (pod.facts.role().equals(role)
                        && index >= 0
                        && lacking.merge(pod.lot().gpuKind(), -1, Integer::sum) < 0) {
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
        adopt(gang, role, before.with(role, indexes), lacking, now);
    }

    private void adopt(Gang gang, String role, GpuChoice choice, Map<String, Integer> coming, Instant now) {
        gang.gpus = gang.gpus.with(choice);
        gang.forecast().expect(role, gang.gpus.sizes(role), coming);
        pods.reconsider(
                gang.roster().all().stream()
                        .filter(pod -> pod.facts.node().isEmpty() && pod.stage != Stage.ASSUMED)
                        .toList(),
                now);
        gangs.touch(gang);
    }
}

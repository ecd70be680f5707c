package io.merapi.simulation.checkers;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.EffectPatches;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.placement.NodeReservationRules;
import io.merapi.simulation.placement.PlacementConstraints;
import io.merapi.simulation.placement.PodPlacements;
import io.merapi.simulation.placement.VgpuRules;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Checks that a preemptor needs every one of its victims, and that it has a higher priority than those it preempts.
 * Victims are chosen before the preemptor's hold is written, and evicted after that. So an eviction is wrong only if it
 * was wrong in every cycle in between.
 */
final class VictimChecker {

    private static final Pattern PREEMPTOR = Pattern.compile("^\\w+ (?:by|for) [a-z.]+/([\\w-]+)");
    private static final String GPU_CHOICE = "merapi.io/gpu-choice";
    private static final String TASK_SHAPES = "merapi.io/task-shapes";

    /** The scheduler gives up a plan whose hold is not written within a minute. */
    private static final Duration LONGEST_PLAN = Duration.ofSeconds(90);

    /**
     * What one cycle knew of a gang that has a hold.
     *
     * @param unplaced its pods that lack a node, or none while some have yet to be created
     * @param nodesWithoutHolds the nodes on which no other gang can hold capacity, which the raw objects would not show
     * @param priority the highest priority that the gang can have
     */
    private record PreemptorState(
            Instant at,
            PodPlacements placements,
            ObjectView group,
            List<PodPlacements.UnplacedPod> unplaced,
            Set<String> nodesWithoutHolds,
            int priority) {}

    private final BindAndEvictionChecker view;
    private final EvictionProtectionChecker protections;
    private final Map<String, List<PreemptorState>> statesByPreemptor = new HashMap<>();

    /** By the PodGroup's UID, the patch that the scheduler last planned for it. */
    private final Map<String, JsonNode> plannedPatches = new HashMap<>();

    VictimChecker(BindAndEvictionChecker view, RecordedObjects store) {
        this.view = view;
        this.protections = new EvictionProtectionChecker(view, store);
    }

    void check(List<Effect> effects, Instant now) {
        Map<String, List<Effect.Evict>> byPreemptor = new TreeMap<>();
        for (Effect effect : effects) {
            if (effect instanceof Effect.UpdatePodGroupStatus report) {
                plannedPatches.put(report.group().uid(), EffectPatches.of(report));
            } else if (effect instanceof Effect.Evict evict && evict.preemption()) {
                String preemptor = evict.preemptor().split("/", 2)[1];
                InvariantViolation.throwUnless(
                        isNamedIn(evict.message(), preemptor),
                        () -> "a victim is not told for whom it goes: " + evict.message());
                byPreemptor.computeIfAbsent(preemptor, _ -> new ArrayList<>()).add(evict);
            }
        }
        for (ObjectView group : view.all(PodGroup.class).values()) {
            if (hasHold(group) || byPreemptor.containsKey(group.name())) {
                List<PreemptorState> own = statesByPreemptor.computeIfAbsent(group.name(), _ -> new ArrayList<>());
                own.removeIf(state -> state.at().plus(LONGEST_PLAN).isBefore(now));
                own.add(stateOf(group, now));
            } else {
                statesByPreemptor.remove(group.name());
            }
        }
        byPreemptor.forEach((preemptor, evictions) -> {
            InvariantViolation.throwUnless(
                    statesByPreemptor.containsKey(preemptor),
                    () -> "pods are evicted for " + preemptor + ", which is gone");
            check(statesByPreemptor.get(preemptor), evictions);
        });
    }

    /** A message names the PodGroup, or the workload that owns it. A Deployment's name starts its ReplicaSet's. */
    private boolean isNamedIn(String message, String preemptor) {
        Matcher named = PREEMPTOR.matcher(message);
        ObjectView group = view.all(PodGroup.class).get(preemptor);
        return named.find()
                && (group == null
                        || preemptor.equals(named.group(1))
                        || group.json()
                                .at("/metadata/ownerReferences/0/name")
                                .asText()
                                .startsWith(named.group(1)));
    }

    private void check(List<PreemptorState> planned, List<Effect.Evict> evictions) {
        ObjectView preemptor = planned.getLast().group();
        Set<String> all =
                evictions.stream().flatMap(evict -> uids(evict).stream()).collect(Collectors.toSet());
        for (Effect.Evict evict : evictions) {
            ObjectView victim = view.all(PodGroup.class)
                    .get(evict.group() == null ? "" : evict.group().name());
            if (victim == null) {
                continue;
            }
            view.podsOf(victim)
                    .filter(pod -> uids(evict).contains(pod.uid()))
                    .forEach(pod -> protections.check(
                            pod, evict.message(), planned.getLast().at()));
            boolean surplus = view.hasMinimum(victim);
            List<List<String>> choices =
                    surplus ? uids(evict).stream().map(List::of).toList() : List.of(uids(evict));
            for (List<String> spared : choices) {
                InvariantViolation.throwUnless(
                        !planned.stream().allMatch(state -> fitsWithoutEvicting(state, all, spared)),
                        () -> "a victim is not needed: " + preemptor + " fits without evicting " + spared + " of "
                                + victim);
            }
            int kept = view.podsOf(victim)
                    .filter(pod -> all.contains(pod.uid()))
                    .mapToInt(pod ->
                            pod.priorityClass().equals(victim.priorityClass()) ? pod.priority() : Integer.MIN_VALUE)
                    .min()
                    .orElse(Integer.MIN_VALUE);
            InvariantViolation.throwUnless(
                    !evict.message().contains("higher priority")
                            || planned.stream().anyMatch(state -> state.priority() > kept),
                    () -> victim + " runs with priority " + kept + ", and is preempted by " + preemptor
                            + ", which has no higher one");
        }
    }

    /** Other terminating pods count as staying. That can hide a needless victim, but never report a false one. */
    private static boolean fitsWithoutEvicting(PreemptorState state, Set<String> victims, List<String> spared) {
        return !state.unplaced().isEmpty()
                && state.placements()
                        .filter(pod -> spared.contains(pod.uid()) || !victims.contains(pod.uid()))
                        .fits(
                                state.group(),
                                state.unplaced(),
                                node -> state.nodesWithoutHolds().contains(node.name()));
    }

    private static List<String> uids(Effect.Evict evict) {
        return evict.pods().stream().map(ObjectRef::uid).toList();
    }

    private PreemptorState stateOf(ObjectView group, Instant now) {
        List<PodPlacements.UnplacedPod> wanted = hasAllPods(group)
                ? view.pendingPods(group)
                        .map(pod -> new PodPlacements.UnplacedPod(pod.json()))
                        .toList()
                : List.of();
        List<ObjectView> holders = view.all(PodGroup.class).values().stream()
                .filter(other -> !other.equals(group) && mayHoldCapacity(other))
                .toList();
        PodPlacements placements = view.placements();
        NodeReservationRules reservations = view.nodeReservations(placements);
        boolean begun = view.podsOf(group).anyMatch(pod -> !pod.node().isEmpty());
        Set<String> clear = view.all(Node.class).values().stream()
                .filter(node -> !view.hasRejected(node)
                        && reservations.certainlyAllow(group, begun, node)
                        && holders.stream().noneMatch(holder -> mayHold(holder, node)))
                .map(node -> node.name())
                .collect(Collectors.toSet());
        // Held capacity also counts against a capability.
        boolean limited = placements.queueAndAncestors(group.queue()).stream()
                .anyMatch(queue -> queue.spec().has("capability"));
        return new PreemptorState(
                now, placements, group, wanted, limited && !holders.isEmpty() ? Set.of() : clear, priority(group));
    }

    /**
     * Capacity is also held for a vcjob's pods that are about to be created, for a pod whose bind will be tried again,
     * for a vGPU pod that waits for its turn, and for the rest of a gang that is partly bound.
     */
    private boolean mayHoldCapacity(ObjectView group) {
        boolean admitted = group.isEnqueued()
                || !plannedPatch(group).at("/status/phase").asText("Pending").equals("Pending");
        boolean begun = view.stayingPods(group).findAny().isPresent();
        boolean retriesBind = view.pendingPods(group).anyMatch(view::hadBindRefused);
        boolean awaitsVgpuTurn = view.pendingPods(group).anyMatch(pod -> VgpuRules.asks(pod.json()))
                && VgpuRules.hasUnservedPod(view.placements());
        return hasHold(group)
                || retriesBind
                || awaitsVgpuTurn
                || awaitsOtherKind(group)
                || (admitted && !group.annotation(TASK_SHAPES).isEmpty() && !hasAllPods(group))
                || (begun
                        && (!view.hasMinimum(group)
                                || view.pendingPods(group).findAny().isPresent()));
    }

    private boolean mayHold(ObjectView holder, ObjectView node) {
        return !hasAllPods(holder)
                || awaitsOtherKind(holder)
                || view.pendingPods(holder).anyMatch(pod -> PlacementConstraints.selects(pod.json(), node));
    }

    /** Whether the scheduler has chosen another kind for a waiting pod, and so holds capacity for its replacement. */
    private boolean awaitsOtherKind(ObjectView group) {
        String choice = plannedPatch(group)
                .path("metadata")
                .path("annotations")
                .path(GPU_CHOICE)
                .asText(group.annotation(GPU_CHOICE));
        return !choice.isEmpty()
                && view.pendingPods(group).anyMatch(pod -> {
                    String kind = pod.label("merapi.io/gpu-kind");
                    return !kind.isEmpty()
                            && !ManifestFactory.read(choice)
                                    .path(pod.taskName())
                                    .has(kind);
                });
    }

    private boolean hasAllPods(ObjectView group) {
        String shapes = group.annotation(TASK_SHAPES);
        int size = shapes.isEmpty()
                ? group.minResourcesPods()
                : ManifestFactory.read(shapes).findValues("replicas").stream()
                        .mapToInt(JsonNode::asInt)
                        .sum();
        return view.podsOf(group)
                        .filter(pod -> pod.hasResult() || !(pod.isFinished() || pod.isTerminating()))
                        .count()
                >= size;
    }

    private int priority(ObjectView group) {
        ObjectView named = view.all(PriorityClass.class).get(group.priorityClass());
        return view.podsOf(group)
                .mapToInt(ObjectView::priority)
                .reduce(
                        named != null
                                ? named.json().path("value").asInt()
                                : group.priorityClass().isEmpty() ? 0 : Integer.MAX_VALUE,
                        Math::max);
    }

    private boolean hasHold(ObjectView group) {
        return plannedPatch(group).path("metadata").path("annotations").hasNonNull(ManifestFactory.HOLD);
    }

    private JsonNode plannedPatch(ObjectView group) {
        return plannedPatches.getOrDefault(group.uid(), group.json());
    }
}

package io.merapi.simulation.checkers;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.placement.GpuRules;
import io.merapi.simulation.placement.NodeReservationRules;
import io.merapi.simulation.placement.PlacementConstraints;
import io.merapi.simulation.placement.PodPlacements;
import io.merapi.simulation.placement.QueueChargeRecord;
import io.merapi.simulation.placement.VgpuRules;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps the raw objects that one scheduler replica has seen, and checks each bind and eviction of its plans against
 * them.
 */
final class BindAndEvictionChecker {
    private final RecordedObjects store;
    private final QueueChargeRecord charges;
    private final UserLimitChecker userLimitChecker;
    private final QueueAccessChecker accessChecker = new QueueAccessChecker(this);
    private final VictimChecker victimChecker;
    private final Map<String, ObjectView> pods = new LinkedHashMap<>();
    private final Map<Class<?>, Map<String, ObjectView>> otherObjects = new HashMap<>();

    /** By pod UID, the node of each bind that is planned, and has neither shown in the watch nor been refused. */
    private final Map<String, String> assumedNodes = new HashMap<>();

    private final Set<String> victims = new HashSet<>();
    private final Set<String> refusedBinds = new HashSet<>();
    private final Set<String> rejectingNodes = new HashSet<>();
    /** The groups that had a pod on a node before the present plan. */
    private Set<String> begunGroups = Set.of();

    private Instant now;

    BindAndEvictionChecker(SimulatedCluster cluster) {
        this.store = cluster.store();
        this.charges = cluster.charges();
        this.userLimitChecker = new UserLimitChecker(this, charges);
        this.victimChecker = new VictimChecker(this, store);
    }

    void watched(ObjectView object, boolean deleted) {
        if (object.kind() != Pod.class) {
            all(object.kind()).compute(object.name(), (_, _) -> deleted ? null : object);
            return;
        }
        pods.compute(object.uid(), (_, _) -> deleted ? null : object);
        accessChecker.watched(object);
        if (deleted || !object.node().isEmpty()) {
            assumedNodes.remove(object.uid());
        }
        if (object.wasRejectedByKubelet()) {
            rejectingNodes.add(object.node());
        }
    }

    void check(List<Change> changes, Plan plan, Instant now) {
        this.now = now;
        accessChecker.beginPlan();
        for (Change change : changes) {
            if (change instanceof Change.BindFailed refused) {
                assumedNodes.remove(refused.podUid());
                refusedBinds.add(refused.podUid());
            } else if (change instanceof Change.EvictionFailed failed) {
                victims.remove(failed.podUid());
            }
        }
        begunGroups = pods.values().stream()
                .filter(pod -> !nodeOf(pod).isEmpty())
                .map(ObjectView::group)
                .collect(Collectors.toSet());
        Map<ObjectView, Integer> minimums = new LinkedHashMap<>();
        for (Effect effect : plan.effects()) {
            if (effect instanceof Effect.Bind bind) {
                ObjectView group = check(bind);
                // A gang that was partly bound before this plan may complete the minimum that it started with, even if
                // its minMember has been raised since.
                minimums.computeIfAbsent(
                        group,
                        _ -> stayingPods(group).count() > 1 ? store.lowestMinMember(group.name()) : group.minMember());
            } else if (effect instanceof Effect.Evict evict) {
                check(evict);
            }
        }
        // vGPU pods are bound in turn, so they need only exist. The liveness check finds a gang that stays half bound.
        minimums.forEach((group, minimum) -> InvariantViolation.throwUnless(
                stayingPods(group).count()
                                + pendingPods(group)
                                        .filter(pod -> VgpuRules.asks(pod.json()))
                                        .count()
                        >= minimum,
                () -> "part of the gang " + group.name() + " is bound"));
        victimChecker.check(plan.effects(), now);
    }

    /** Checks one bind, and returns the pod's PodGroup. */
    private ObjectView check(Effect.Bind bind) {
        ObjectView pod = pods.get(bind.pod().uid());
        InvariantViolation.throwUnless(
                pod != null && pod.usesOurScheduler() && nodeOf(pod).isEmpty(),
                () -> bind.pod() + " is bound although it is gone, bound or not ours");
        ObjectView node = requireKnown(Node.class, bind.node());
        ObjectView group = requireKnown(PodGroup.class, pod.group());
        ObjectView queue = requireKnown(Queue.class, group.queue());
        String user = group.json()
                .at("/metadata/annotations/merapi.io~1user")
                .asText("namespace/" + bind.pod().namespace());
        InvariantViolation.throwUnless(
                bind.user().equals(user) && !user.equals("forged"),
                () -> pod + " is charged to the user " + bind.user() + ", and its group to " + user);
        PodPlacements placements = placements();
        InvariantViolation.throwUnless(
                pod.request().fitsIn(placements.free(node)),
                () -> pod + " overbooks " + node + ", which has " + placements.free(node) + " free");
        InvariantViolation.throwUnless(
                GpuRules.hasCardMemory(placements, pod.request(), node),
                () -> pod + " overbooks the memory of a card of " + node + ", if the kubelet picks the worst replicas");
        placements.queueOverCapability(queue.name(), pod.request()).ifPresent(full -> {
            throw new InvariantViolation(
                    pod + " takes " + full + " past its capability, with " + placements.usedBy(full) + " in use");
        });
        if (VgpuRules.asks(pod.json())) {
            checkVgpus(bind, pod, node, queue, placements);
        }
        accessChecker.check(pod, group, placements);
        userLimitChecker.check(pod, node, group, placements);
        DeviceChecker.checkPlanned(store, placements, pod, node, queue);
        PodPlacements staying = placements.filter(
                other -> isStaying(pods.get(other.uid())) && placements.nodes().containsKey(other.node()));
        PlacementConstraints.violated(staying, group, pod.json(), node)
                .or(() -> GpuRules.violated(staying, group, new PodPlacements.UnplacedPod(pod.json()), node))
                .ifPresent(rule -> {
                    throw new InvariantViolation(pod + " is bound to " + node + " against " + rule);
                });
        nodeReservations(placements)
                .forbidding(group, begunGroups.contains(group.name()), node)
                .ifPresent(reservation -> {
                    throw new InvariantViolation(pod + " is bound to " + node + ", and would run into " + reservation);
                });
        assumedNodes.put(pod.uid(), node.name());
        charges.recordCharge(pod, node.name(), queue.name());
        return group;
    }

    private static void checkVgpus(
            Effect.Bind bind, ObjectView pod, ObjectView node, ObjectView queue, PodPlacements placements) {
        String ledger = bind.vgpus() == null ? "" : bind.vgpus().ledger().format();
        VgpuRules.wrongCards(placements, pod.json(), node, ledger).ifPresent(problem -> {
            throw new InvariantViolation(pod + " is given \"" + ledger + "\", " + problem);
        });
        InvariantViolation.throwUnless(
                VgpuRules.withinCapability(placements, queue.name(), List.of(pod.json())),
                () -> pod + " takes " + queue + " past its capability of vGPU memory");
    }

    private void check(Effect.Evict evict) {
        ObjectView group = evict.group() == null
                ? null
                : requireKnown(PodGroup.class, evict.group().name());
        boolean hadMinimum = group != null && hasMinimum(group);
        evict.pods().forEach(pod -> victims.add(pod.uid()));
        InvariantViolation.throwUnless(
                !hadMinimum || hasMinimum(group) || stayingPods(group).allMatch(ObjectView::isFinished),
                () -> "half of the gang " + evict.gang() + " is evicted");
    }

    PodPlacements placements() {
        return charges.placements(
                all(Node.class),
                all(Queue.class),
                pods.values().stream(),
                this::nodeOf,
                pod -> pod.isUncharged(all(Node.class), now));
    }

    NodeReservationRules nodeReservations(PodPlacements placements) {
        return new NodeReservationRules(
                all(NodeReservation.class).values(), all(QueuePolicy.class).values(), placements, now);
    }

    boolean hasMinimum(ObjectView group) {
        return stayingPods(group).count() >= group.minMember();
    }

    /** The group's pods that have a result, or have a node and are neither terminating nor victims. */
    Stream<ObjectView> stayingPods(ObjectView group) {
        return podsOf(group).filter(pod -> pod.hasResult() || isStaying(pod));
    }

    private boolean isStaying(ObjectView pod) {
        return !nodeOf(pod).isEmpty() && !pod.isFinished() && !pod.isTerminating() && !victims.contains(pod.uid());
    }

    Stream<ObjectView> pendingPods(ObjectView group) {
        return podsOf(group).filter(pod -> nodeOf(pod).isEmpty());
    }

    Stream<ObjectView> podsOf(ObjectView group) {
        return pods.values().stream().filter(pod -> pod.group().equals(group.name()));
    }

    boolean hadBindRefused(ObjectView pod) {
        return refusedBinds.contains(pod.uid());
    }

    boolean hasRejected(ObjectView node) {
        return rejectingNodes.contains(node.name());
    }

    Map<String, ObjectView> all(Class<?> kind) {
        return otherObjects.computeIfAbsent(kind, _ -> new TreeMap<>());
    }

    private String nodeOf(ObjectView pod) {
        return assumedNodes.getOrDefault(pod.uid(), pod.node());
    }

    private ObjectView requireKnown(Class<?> kind, String name) {
        ObjectView object = all(kind).get(name);
        InvariantViolation.throwUnless(
                object != null,
                () -> "a decision rests on " + kind.getSimpleName() + " " + name + ", which is not known");
        return object;
    }
}

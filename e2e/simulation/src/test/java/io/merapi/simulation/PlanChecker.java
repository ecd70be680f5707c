package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Sees what one scheduler process sees, as raw objects, and judges each of its plans by that. */
final class PlanChecker {
    private final RecordedObjects recordedObjects;
    private final QueueChargeRecord queueChargeRecord;
    private final VictimChecker victimChecker = new VictimChecker(this);
    private final Map<String, ObjectView> pods = new LinkedHashMap<>();
    private final Map<Class<?>, Map<String, ObjectView>> others = new HashMap<>();

    /** The node of each pod whose bind is decided, and neither seen nor known to have failed. */
    private final Map<String, String> assumedNodes = new HashMap<>();

    private final Set<String> victims = new HashSet<>();
    private final Set<String> rejectingNodes = new HashSet<>();
    private Instant now;

    PlanChecker(SimulatedCluster cluster) {
        this.recordedObjects = cluster.store();
        this.queueChargeRecord = cluster.charges();
    }

    void watched(ObjectView object, Subscription.News news) {
        boolean gone = news != Subscription.News.CHANGED;
        if (object.kind != Pod.class) {
            all(object.kind).compute(object.name, (_, _) -> gone ? null : object);
            return;
        }
        pods.compute(object.uid, (_, _) -> gone ? null : object);
        if (gone || !object.node().isEmpty()) {
            assumedNodes.remove(object.uid);
        }
        if (object.rejectedByKubelet()) {
            rejectingNodes.add(object.node());
        }
    }

    void check(List<Change> changes, Plan plan, Instant now) {
        this.now = now;
        for (Change change : changes) {
            if (change instanceof Change.BindFailed refused) {
                assumedNodes.remove(refused.podUid());
            } else if (change instanceof Change.EvictionFailed failed) {
                victims.remove(failed.podUid());
            }
        }
        Map<ObjectView, Integer> minimums = new LinkedHashMap<>();
        for (Effect effect : plan.effects()) {
            if (effect instanceof Effect.Bind bind) {
                ObjectView group = check(bind);
                // A gang that had begun before this bind may complete the minimum that it began with, if that has since
                // been raised.
                minimums.computeIfAbsent(
                        group,
                        _ -> stayingPods(group).count() > 1
                                ? recordedObjects.lowestMinMember(group.name)
                                : group.minMember());
            } else if (effect instanceof Effect.Evict evict) {
                check(evict);
            }
        }
        minimums.forEach((group, minimum) -> InvariantViolation.throwUnless(
                stayingPods(group).count() >= minimum, () -> "part of the gang " + group.name + " is bound"));
        victimChecker.check(plan.effects(), now);
    }

    /** Returns the pod's group. */
    private ObjectView check(Effect.Bind bind) {
        ObjectView pod = pods.get(bind.pod().uid());
        InvariantViolation.throwUnless(
                pod != null && pod.usesOurScheduler() && nodeOf(pod).isEmpty(),
                () -> bind.pod() + " is bound although it is gone, bound or not ours");
        ObjectView node = known(Node.class, bind.node());
        ObjectView group = known(PodGroup.class, pod.group());
        ObjectView queue = known(Queue.class, group.queue());
        PodPlacements placements = placements();
        InvariantViolation.throwUnless(
                pod.request().fitsIn(placements.free(node)),
                () -> pod + " overbooks " + node + ", which has " + placements.free(node) + " free");
        placements.queueOverCapability(queue.name, pod.request()).ifPresent(full -> {
            throw new InvariantViolation(
                    pod + " takes " + full + " past its capability, with " + placements.usedBy(full) + " in use");
        });
        PodPlacements staying = placements.filter(
                other -> isStaying(pods.get(other.uid())) && placements.nodes().containsKey(other.node()));
        PlacementConstraints.violated(staying, group, pod.json, node).ifPresent(rule -> {
            throw new InvariantViolation(pod + " is bound to " + node + " against " + rule);
        });
        assumedNodes.put(pod.uid, node.name);
        queueChargeRecord.recordCharge(pod, node.name, queue.name);
        return group;
    }

    private void check(Effect.Evict evict) {
        ObjectView group = evict.group() == null
                ? null
                : known(PodGroup.class, evict.group().name());
        boolean wasWhole = group != null && hasMinimum(group);
        evict.pods().forEach(pod -> victims.add(pod.uid()));
        InvariantViolation.throwUnless(
                !wasWhole || hasMinimum(group) || stayingPods(group).allMatch(ObjectView::finished),
                () -> "half of the gang " + evict.gang() + " is evicted");
    }

    PodPlacements placements() {
        return queueChargeRecord.placements(
                all(Node.class),
                all(Queue.class),
                pods.values().stream(),
                this::nodeOf,
                pod -> pod.isLost(all(Node.class), now)
                        || (pod.isPastGracePeriod(now) && !all(Node.class).containsKey(pod.node())));
    }

    boolean hasMinimum(ObjectView group) {
        return stayingPods(group).count() >= group.minMember();
    }

    /** Those that have a node or a result. */
    Stream<ObjectView> stayingPods(ObjectView group) {
        return podsOf(group).filter(pod -> pod.hasResult() || isStaying(pod));
    }

    private boolean isStaying(ObjectView pod) {
        return !nodeOf(pod).isEmpty() && !pod.finished() && !pod.terminating() && !victims.contains(pod.uid);
    }

    Stream<ObjectView> pendingPods(ObjectView group) {
        return podsOf(group).filter(pod -> nodeOf(pod).isEmpty());
    }

    Stream<ObjectView> podsOf(ObjectView group) {
        return pods.values().stream().filter(pod -> pod.group().equals(group.name));
    }

    boolean hasRejected(ObjectView node) {
        return rejectingNodes.contains(node.name);
    }

    Map<String, ObjectView> all(Class<?> kind) {
        return others.computeIfAbsent(kind, _ -> new TreeMap<>());
    }

    private String nodeOf(ObjectView pod) {
        return assumedNodes.getOrDefault(pod.uid, pod.node());
    }

    private ObjectView known(Class<?> kind, String name) {
        ObjectView object = all(kind).get(name);
        InvariantViolation.throwUnless(
                object != null,
                () -> "a decision rests on " + kind.getSimpleName() + " " + name + ", which is not known");
        return object;
    }
}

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
final class Witness {
    private final Store store;
    private final Charges charges;
    private final VictimCheck victimCheck = new VictimCheck(this);
    private final Map<String, Stored> pods = new LinkedHashMap<>();
    private final Map<Class<?>, Map<String, Stored>> others = new HashMap<>();

    /** The node of each pod whose bind is decided, and neither seen nor known to have failed. */
    private final Map<String, String> promised = new HashMap<>();

    private final Set<String> victims = new HashSet<>();
    private final Set<String> rejectingNodes = new HashSet<>();
    private Instant now;

    Witness(World world) {
        this.store = world.store();
        this.charges = world.charges();
    }

    void hear(Stored object, Subscription.News news) {
        boolean gone = news != Subscription.News.CHANGED;
        if (object.kind != Pod.class) {
            all(object.kind).compute(object.name, (_, _) -> gone ? null : object);
            return;
        }
        pods.compute(object.uid, (_, _) -> gone ? null : object);
        if (gone || !object.node().isEmpty()) {
            promised.remove(object.uid);
        }
        if (object.turnedAway()) {
            rejectingNodes.add(object.node());
        }
    }

    void judge(List<Change> changes, Plan plan, Instant now) {
        this.now = now;
        for (Change change : changes) {
            if (change instanceof Change.BindRefused refused) {
                promised.remove(refused.podUid());
            } else if (change instanceof Change.EvictionFailed failed) {
                victims.remove(failed.podUid());
            }
        }
        Map<Stored, Integer> minimums = new LinkedHashMap<>();
        for (Effect effect : plan.effects()) {
            if (effect instanceof Effect.Bind bind) {
                Stored group = judge(bind);
                // A gang that had begun before this bind may complete the minimum that it began with, if that has since
                // been raised.
                minimums.computeIfAbsent(
                        group, _ -> staying(group).count() > 1 ? store.leastMinMember(group.name) : group.minMember());
            } else if (effect instanceof Effect.Evict evict) {
                judge(evict);
            }
        }
        minimums.forEach((group, minimum) -> Violation.unless(
                staying(group).count() >= minimum, () -> "part of the gang " + group.name + " is bound"));
        victimCheck.judge(plan.effects(), now);
    }

    /** Returns the pod's group. */
    private Stored judge(Effect.Bind bind) {
        Stored pod = pods.get(bind.pod().uid());
        Violation.unless(
                pod != null && pod.ours() && nodeOf(pod).isEmpty(),
                () -> bind.pod() + " is bound although it is gone, bound or not ours");
        Stored node = known(Node.class, bind.node());
        Stored group = known(PodGroup.class, pod.group());
        Stored queue = known(Queue.class, group.queue());
        Layout layout = layout();
        Violation.unless(
                pod.request().fitsIn(layout.free(node)),
                () -> pod + " overbooks " + node + ", which has " + layout.free(node) + " free");
        layout.exceeded(queue.name, pod.request()).ifPresent(full -> {
            throw new Violation(
                    pod + " takes " + full + " past its capability, with " + layout.usedBy(full) + " in use");
        });
        Layout staying = layout.keeping(
                other -> isStaying(pods.get(other.uid())) && layout.nodes().containsKey(other.node()));
        PlacementRules.broken(staying, group, pod.json, node).ifPresent(rule -> {
            throw new Violation(pod + " is bound to " + node + " against " + rule);
        });
        promised.put(pod.uid, node.name);
        charges.note(pod, node.name, queue.name);
        return group;
    }

    private void judge(Effect.Evict evict) {
        Stored group = evict.group() == null
                ? null
                : known(PodGroup.class, evict.group().name());
        boolean wasWhole = group != null && hasItsMinimum(group);
        evict.pods().forEach(pod -> victims.add(pod.uid()));
        Violation.unless(
                !wasWhole || hasItsMinimum(group) || staying(group).allMatch(Stored::finished),
                () -> "half of the gang " + evict.gang() + " is evicted");
    }

    Layout layout() {
        return charges.layout(
                all(Node.class),
                all(Queue.class),
                pods.values().stream(),
                this::nodeOf,
                pod -> pod.isLost(all(Node.class), now)
                        || (pod.isPastItsGrace(now) && !all(Node.class).containsKey(pod.node())));
    }

    boolean hasItsMinimum(Stored group) {
        return staying(group).count() >= group.minMember();
    }

    /** Those that have a node or a result. */
    Stream<Stored> staying(Stored group) {
        return members(group).filter(pod -> pod.hasResult() || isStaying(pod));
    }

    private boolean isStaying(Stored pod) {
        return !nodeOf(pod).isEmpty() && !pod.finished() && !pod.terminating() && !victims.contains(pod.uid);
    }

    Stream<Stored> waiting(Stored group) {
        return members(group).filter(pod -> nodeOf(pod).isEmpty());
    }

    Stream<Stored> members(Stored group) {
        return pods.values().stream().filter(pod -> pod.group().equals(group.name));
    }

    boolean hasRejected(Stored node) {
        return rejectingNodes.contains(node.name);
    }

    Map<String, Stored> all(Class<?> kind) {
        return others.computeIfAbsent(kind, _ -> new TreeMap<>());
    }

    private String nodeOf(Stored pod) {
        return promised.getOrDefault(pod.uid, pod.node());
    }

    private Stored known(Class<?> kind, String name) {
        Stored object = all(kind).get(name);
        Violation.unless(
                object != null,
                () -> "a decision rests on " + kind.getSimpleName() + " " + name + ", which is not known");
        return object;
    }
}

package io.merapi.scheduler.cache;

import io.merapi.api.Keys;
import io.merapi.api.nodefailure.LostPods;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Says which queue and user a pod on a node is charged to. They are those that it was bound with, until the pod has
 * ended, is gone or is lost with its node. Its PodGroup may be deleted or edited meanwhile, and its group-name changed,
 * without moving the charge.
 *
 * <p>A Binding writes the queue, the user and the group on the pod, so a new scheduler finds the same charge. A pod that got its
 * node in another way is charged to the queue that its group has when it is first seen. That is written on the pod only
 * once it no longer follows from the group.
 */
public final class PodQueueCharges {
    private static final Duration RECORD_RETRY = Duration.ofSeconds(30);

    /** Pods that are being deleted on unreachable nodes, and when their grace periods end. */
    private final Map<PodInfo, Instant> lostAt = new LinkedHashMap<>();
    /** Pods whose charge a new scheduler would not find, and when it is to be written on them. */
    private final Map<PodInfo, Instant> recordAt = new LinkedHashMap<>();

    private final NodeCache nodes;

    PodQueueCharges(NodeCache nodes) {
        this.nodes = nodes;
    }

    /**
     * The name of the pod's group. A pod that has been charged stays in the group that it was charged in, whatever its
     * annotation says later.
     */
    static String groupOf(@Nullable PodInfo known, PodFacts facts) {
        return known != null
                        && known.gang != null
                        && !known.boundQueue.isEmpty()
                        && facts.boundQueue().isEmpty()
                ? known.gang.name()
                : facts.group();
    }

    /** The name of the queue that a pod on a node is charged to, or empty for none. */
    static String queueOf(PodInfo pod) {
        if (pod.lost) {
            return "";
        }
        return pod.boundQueue.isEmpty() ? queueWithoutGroup(pod.facts) : pod.boundQueue;
    }

    /**
     * A pod that got its node without this scheduler can name any queue. It is not charged to one whose policy did not
     * admit its namespace, or any tenant could use up another team's guarantee.
     */
    static boolean mayCharge(PodInfo pod, QueueInfo queue, AffinityIndex namespaces) {
        for (PolicyRules policy : queue.policy.policies()) {
            if (policy.namespaces() != null
                    && pod.bypassed(policy)
                    && !policy.selects(namespaces.namespaceLabels(pod.ref().namespace()))) {
                return false;
            }
        }
        return true;
    }

    /** For a pod whose group has never been seen. The pods of vcjobs carry their queue's name as a label. */
    private static String queueWithoutGroup(PodFacts pod) {
        return pod.ours()
                ? Optional.ofNullable(pod.labels().get(Keys.QUEUE_NAME)).orElse(Keys.DEFAULT_QUEUE)
                : "";
    }

    /** Called after a change of the pod, of its group's queue or of its node. */
    void onPodChanged(PodInfo pod, Instant now) {
        forget(pod);
        PodFacts facts = pod.facts;
        if (facts.node().isEmpty() || facts.isFinished()) {
            pod.lost = false;
            pod.leavesUnreachableNode = false;
            return;
        }
        Instant deletion = facts.preemption().deletionDeadline();
        // A deleted node counts as unreachable, because its kubelet will not confirm the pod's deletion either.
        boolean unreachable = deletion != null
                && nodes.find(facts.node())
                        .map(node -> node.facts().unreachable())
                        .orElse(true);
        pod.leavesUnreachableNode = unreachable && nodes.find(facts.node()).isPresent();
        pod.lost = LostPods.isLost(deletion, unreachable, now);
        if (deletion != null && unreachable && !pod.lost) {
            lostAt.put(pod, deletion);
        }
        PodGroupFacts group = pod.gang == null ? null : pod.gang.facts;
        if (!facts.boundUser().isEmpty()) {
            pod.boundUser = facts.boundUser();
        } else if (pod.boundUser.isEmpty() && group != null) {
            pod.boundUser = group.spec().user();
        }
        if (!facts.boundQueue().isEmpty()) {
            pod.boundQueue = facts.boundQueue();
            return;
        }
        if (pod.boundQueue.isEmpty() && group != null) {
            pod.boundQueue = group.spec().queue();
        }
        if (facts.ours() && pod.gang != null && !pod.boundQueue.isEmpty()) {
            String found = group != null ? group.spec().queue() : queueWithoutGroup(facts);
            if (!found.equals(pod.boundQueue)
                    || !pod.gang.user().equals(pod.user())
                    || !pod.gang.name().equals(facts.group())) {
                recordAt.put(pod, now);
            }
        }
    }

    void forget(PodInfo pod) {
        lostAt.remove(pod);
        recordAt.remove(pod);
    }

    /** The pods whose grace period has ended on an unreachable node, and that do not count as lost yet. */
    List<PodInfo> newlyLost(Instant now) {
        return due(lostAt, now);
    }

    /**
     * The pods whose charge is to be written on them now. Each is returned again after 30 s, unless the watch shows the
     * write first. A pod whose queue refuses the charge is left out, or the annotation would pass for a Binding's.
     */
    public List<PodInfo> takeUnrecorded(ClusterCache cache, Instant now) {
        List<PodInfo> pods = due(recordAt, now);
        pods.forEach(pod -> recordAt.put(pod, now.plus(RECORD_RETRY)));
        pods.removeIf(pod -> {
            QueueInfo queue = cache.queues().named(pod.boundQueue);
            return queue != null && !mayCharge(pod, queue, cache.affinity());
        });
        return pods;
    }

    /** When a pod will next become lost, or a write will be repeated. */
    public Optional<Instant> nextDue() {
        return Stream.concat(lostAt.values().stream(), recordAt.values().stream())
                .min(Comparator.naturalOrder());
    }

    private static List<PodInfo> due(Map<PodInfo, Instant> times, Instant now) {
        List<PodInfo> due = new ArrayList<>();
        times.forEach((pod, time) -> {
            if (!time.isAfter(now)) {
                due.add(pod);
            }
        });
        return due;
    }
}

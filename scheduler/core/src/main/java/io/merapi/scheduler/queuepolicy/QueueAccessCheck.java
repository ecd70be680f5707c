package io.merapi.scheduler.queuepolicy;

import static io.merapi.api.WireValues.quote;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.cache.WaitReason.Code;
import io.merapi.scheduler.facts.PodGroupFacts;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a gang from starting pods in a queue whose policies do not allow its namespace, or a priority class that it or
 * its pods name. Admission refuses most such gangs, but a pod can reach the scheduler without passing a webhook, and a
 * policy or a namespace's labels can change after it has.
 *
 * <p>It evicts nothing. A gang that already runs in the queue may replace the pods that its minimum needs, so a new
 * policy does not end its run, but it may not grow.
 */
public final class QueueAccessCheck {
    /** The refused classes with which pods of the gang's present run were started, before they were refused. */
    private static final class StartedClasses implements FeatureStates.State {
        final Set<String> names = new HashSet<>();
    }

    private final ClusterCache cache;

    public QueueAccessCheck(ClusterCache cache) {
        this.cache = cache;
    }

    /**
     * Returns why the gang may start no pod, or null if it may. It releases what a refused gang was assigned, so it must
     * be called before the gang is bound, and before its priority is updated.
     */
    public @Nullable WaitReason reconcile(Gang gang) {
        QueueInfo queue = gang.queue();
        PodGroupFacts group = gang.facts();
        if (queue == null || group == null) {
            return null;
        }
        if (queue.policy().isNone()) {
            cache.gangs().limitPriorityByPolicy(gang, null);
            return null;
        }
        limitPriority(gang, classRefusal(queue, group.spec().priorityClass()).isPresent());
        boolean completesItsRun = gang.isPartial() && runsIn(gang, queue);
        WaitReason ofPods = checkPodClasses(gang, queue, completesItsRun);
        WaitReason refusal = completesItsRun ? null : checkGroup(gang, group, queue);
        refusal = refusal != null ? refusal : ofPods;
        if (refusal != null) {
            gang.hold().release();
            gang.hold().releaseReplacementHolds();
        }
        return refusal;
    }

    /** False for a group that was moved here while it ran in another queue. */
    private static boolean runsIn(Gang gang, QueueInfo queue) {
        return gang.pods().stream(PodStage.PLACED).allMatch(pod -> {
            Assignment assignment = pod.assignment();
            return assignment != null && Objects.equals(assignment.queue(), queue);
        });
    }

    private @Nullable WaitReason checkGroup(Gang gang, PodGroupFacts group, QueueInfo queue) {
        EffectivePolicy policy = queue.policy();
        return policy.fault()
                .map(fault -> new WaitReason(Code.INVALID, fault))
                .or(() -> namespaceRefusal(gang.namespace(), queue)
                        .map(refusal -> new WaitReason(Code.NAMESPACE_NOT_ALLOWED, refusal)))
                .or(() -> group.spec()
                        .priorityClasses()
                        .flatMap(name -> classRefusal(queue, name).stream())
                        .findFirst()
                        .map(refusal -> new WaitReason(Code.PRIORITY_CLASS_NOT_ALLOWED, refusal)))
                .orElse(null);
    }

    /**
     * Every namespace has a label with its name, so one without labels has not come from the watch yet. It must not
     * pass a selector that only excludes labels.
     */
    private Optional<String> namespaceRefusal(String namespace, QueueInfo queue) {
        Map<String, String> labels = cache.affinity().namespaceLabels(namespace);
        return queue.policy()
                .namespaceRefusal(queue.name(), namespace, labels)
                .or(() -> labels.isEmpty() && !queue.policy().namespaces().isEmpty()
                        ? Optional.of(
                                "queue " + quote(queue.name()) + " admits namespaces by their labels, and those of "
                                        + quote(namespace) + " are not known yet")
                        : Optional.empty());
    }

    /** A pod's own class matters although its gang's decides the order: the kubelet and the plugin conformance heed it. */
    private @Nullable WaitReason checkPodClasses(Gang gang, QueueInfo queue, boolean completesItsRun) {
        if (queue.policy().priorityClasses().isEmpty()) {
            return null;
        }
        Set<String> started = gang.featureStates().get(StartedClasses.class, StartedClasses::new).names;
        if (gang.pods().count(PodStage.PLACED) == 0) {
            started.clear();
        }
        refusedClasses(gang.pods().stream(PodStage.PLACED).filter(pod -> !bypassedClassList(pod, queue)), queue)
                .forEach(started::add);
        return refusedClasses(gang.pods().stream(PodStage.UNPLACED), queue)
                .filter(name -> !(completesItsRun && started.contains(name)))
                .min(String::compareTo)
                .flatMap(name -> classRefusal(queue, name))
                .map(refusal -> new WaitReason(Code.PRIORITY_CLASS_NOT_ALLOWED, refusal))
                .orElse(null);
    }

    /** Such a pod, as one that is created with a nodeName, does not show that its class was ever allowed. */
    private static boolean bypassedClassList(PodInfo pod, QueueInfo queue) {
        return queue.policy().policies().stream()
                .anyMatch(policy -> policy.priorityClasses() != null && pod.bypassed(policy));
    }

    private Stream<String> refusedClasses(Stream<PodInfo> pods, QueueInfo queue) {
        return pods.map(pod -> pod.facts().priorityClass())
                .distinct()
                .filter(name -> classRefusal(queue, name).isPresent());
    }

    private Optional<String> classRefusal(QueueInfo queue, String priorityClass) {
        return queue.policy()
                .priorityClassRefusal(
                        queue.name(), priorityClass, cache.priorities().orDefault(""));
    }

    /**
     * A running gang gains nothing by changing to a refused class: it keeps the priority that it had. After a restart
     * that is no longer known, and it has the priority that the API server gave its pods.
     */
    private void limitPriority(Gang gang, boolean namesRefusedClass) {
        var fixed = gang.priority().fixed();
        if (!namesRefusedClass || gang.pods().count(PodStage.PLACED) == 0) {
            cache.gangs().limitPriorityByPolicy(gang, null);
        } else if (!gang.priority().isLimitedByPolicy()) {
            cache.gangs().limitPriorityByPolicy(gang, fixed != null ? fixed.value() : highestPriorityOfPods(gang));
        }
    }

    private int highestPriorityOfPods(Gang gang) {
        return gang.pods().stream(PodStage.PLACED)
                .map(PodInfo::facts)
                .mapToInt(pod -> requireNonNullElse(
                        pod.preemption().priority(), cache.priorities().valueOf(pod.priorityClass())))
                .max()
                .orElseThrow();
    }
}

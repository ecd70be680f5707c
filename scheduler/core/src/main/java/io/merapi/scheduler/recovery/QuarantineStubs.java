package io.merapi.scheduler.recovery;

import io.merapi.api.labels.Selector;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.DisruptionBudgetFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.QueuePolicyFacts;
import io.merapi.scheduler.facts.pod.PackedLabels;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.facts.pod.PodPreemptionFacts;
import io.merapi.scheduler.facts.pod.PodVgpuFacts;
import io.merapi.scheduler.facts.quota.PodQuotaAttributes;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Builds the facts that the cache gets in place of a quarantined object's. A stub keeps only what stops other gangs
 * from taking more than they may.
 */
final class QuarantineStubs {
    private QuarantineStubs() {}

    /**
     * A pod in no gang, which still takes capacity on its node and is charged to its queue. Returns null if the pod has
     * finished, or is unbound with no bind in flight. It calls the full constructor, so that a new field of {@link
     * PodFacts} does not compile until it has a value here.
     *
     * @param groupQueue the queue of its PodGroup, or empty
     * @param groupUser the user of its PodGroup, or empty
     * @param minimalStub whether to leave out its labels, ports, volumes and anti-affinity too
     */
    static @Nullable PodFacts ofPod(
            PodFacts pod, Effect.@Nullable Bind bind, String groupQueue, String groupUser, boolean minimalStub) {
        String node = bind == null ? pod.node() : bind.node();
        if (node.isEmpty() || pod.isFinished()) {
            return null;
        }
        return new PodFacts(
                pod.ref(),
                pod.otherScheduler(),
                "",
                bind != null ? bind.queue() : pod.boundQueue().isEmpty() ? groupQueue : pod.boundQueue(),
                bind != null ? bind.user() : pod.boundUser().isEmpty() ? groupUser : pod.boundUser(),
                "",
                pod.role(),
                pod.priority(),
                pod.priorityClass(),
                pod.created(),
                pod.requirements(),
                node,
                pod.status(),
                "",
                null,
                null,
                minimalStub ? PackedLabels.NONE : pod.labels(),
                minimalStub ? PodConstraints.NONE : pod.constraints(),
                List.of(),
                PodQuotaAttributes.NONE,
                minimalStub
                        ? new PodPreemptionFacts(
                                pod.preemption().priority(),
                                null,
                                null,
                                null,
                                null,
                                true,
                                false,
                                false,
                                null,
                                false,
                                false)
                        : pod.preemption(),
                null,
                pod.runTime(),
                bind == null || bind.vgpus() == null
                        ? pod.vgpu()
                        : new PodVgpuFacts(pod.vgpu().spec(), bind.vgpus().ledger(), null),
                null);
    }

    /**
     * The stub of a disruption budget protects its whole namespace. That of a queue keeps its capability, but starts no
     * job. Nor does that of a QueuePolicy. Other kinds have no stub.
     */
    static @Nullable Change of(Change facts) {
        return switch (facts) {
            case DisruptionBudgetFacts budget ->
                new DisruptionBudgetFacts(budget.ref(), Selector.EVERYTHING, 0, 0, Set.of());
            case QueueFacts queue -> new QueueFacts(queue.ref(), queue.created(), of(queue.spec()), queue.allocated());
            case QueuePolicyFacts policy ->
                new QueuePolicyFacts(
                        policy.ref(),
                        PolicyRules.unreadable(
                                policy.ref().name(), "the scheduler failed on it, and has set it aside"));
            default -> null;
        };
    }

    private static QueueFacts.Spec of(QueueFacts.Spec spec) {
        return new QueueFacts.Spec(
                spec.state(),
                spec.parent(),
                1,
                0,
                spec.capability(),
                Map.of(),
                spec.affinity(),
                spec.antiAffinity(),
                Map.of(),
                spec.options(),
                "the scheduler failed on it, and has set it aside");
    }
}

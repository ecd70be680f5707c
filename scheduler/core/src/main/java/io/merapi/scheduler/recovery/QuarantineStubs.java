package io.merapi.scheduler.recovery;

import io.merapi.api.labels.Selector;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.DisruptionBudgetFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.pod.PackedLabels;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.facts.pod.PodPreemptionFacts;
import io.merapi.scheduler.facts.quota.PodQuotaAttributes;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the model is told in place of an object that is set aside: only what keeps others from taking more than they may. */
final class QuarantineStubs {
    private QuarantineStubs() {}

    /**
     * A pod in no gang, which takes its room and is charged to its queue. Null if it has no node and no bind on the way.
     *
     * @param groupQueue the queue of its group, or empty
     * @param minimalStub whether to leave out even its labels, ports, volumes and anti-affinity
     */
    static @Nullable PodFacts ofPod(PodFacts pod, Effect.@Nullable Bind bind, String groupQueue, boolean minimalStub) {
        String node = bind == null ? pod.node() : bind.node();
        if (node.isEmpty() || pod.isFinished()) {
            return null;
        }
        return new PodFacts(
                pod.ref(),
                pod.otherScheduler(),
                "",
                bind != null ? bind.queue() : pod.boundQueue().isEmpty() ? groupQueue : pod.boundQueue(),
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
                                pod.preemption().priority(), null, null, false, true, false, false, null, false, false)
                        : pod.preemption());
    }

    /** A budget protects its whole namespace, and a queue keeps its capability but starts nothing. Null for any other kind. */
    static @Nullable Change of(Change facts) {
        return switch (facts) {
            case DisruptionBudgetFacts budget ->
                new DisruptionBudgetFacts(budget.ref(), Selector.EVERYTHING, 0, 0, Set.of());
            case QueueFacts queue -> new QueueFacts(queue.ref(), queue.created(), of(queue.spec()), queue.allocated());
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

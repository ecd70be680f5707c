package io.merapi.scheduler.recovery;

import io.merapi.api.labels.Selector;
import io.merapi.scheduler.facts.BudgetFacts;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.Labels;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.QuotaTraits;
import io.merapi.scheduler.facts.Tenure;
import io.merapi.scheduler.facts.Ties;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the model is told in place of an object that is set aside: only what keeps others from taking more than they may. */
final class StandIns {
    private StandIns() {}

    /**
     * A pod in no gang, which takes its room and is charged to its queue. Null if it has no node and no bind on the way.
     *
     * @param groupQueue the queue of its group, or empty
     * @param bare whether to leave out even its labels, ports, volumes and anti-affinity
     */
    static @Nullable PodFacts ofPod(PodFacts pod, Effect.@Nullable Bind bind, String groupQueue, boolean bare) {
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
                pod.needs(),
                node,
                pod.status(),
                "",
                null,
                null,
                bare ? Labels.NONE : pod.labels(),
                bare ? Ties.NONE : pod.ties(),
                List.of(),
                QuotaTraits.NONE,
                bare
                        ? new Tenure(pod.tenure().priority(), null, null, false, true, false, false, null, false, false)
                        : pod.tenure());
    }

    /** A budget protects its whole namespace, and a queue keeps its capability but starts nothing. Null for any other kind. */
    static @Nullable Change of(Change facts) {
        return switch (facts) {
            case BudgetFacts budget -> new BudgetFacts(budget.ref(), Selector.EVERYTHING, 0, 0, Set.of());
            case QueueFacts queue -> new QueueFacts(queue.ref(), queue.created(), of(queue.terms()), queue.allocated());
            default -> null;
        };
    }

    private static QueueFacts.Terms of(QueueFacts.Terms terms) {
        return new QueueFacts.Terms(
                terms.state(),
                terms.parent(),
                1,
                0,
                terms.capability(),
                Map.of(),
                terms.affinity(),
                terms.antiAffinity(),
                Map.of(),
                terms.manners(),
                "the scheduler failed on it, and has set it aside");
    }
}

package io.merapi.scheduler.recovery;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.scheduler.facts.BudgetFacts;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GpuKindFacts;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.QuotaFacts;
import io.merapi.scheduler.model.GangFailure;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Effect.ReportFailure.Target;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a decision threw, and the gang that was being handled, if that is known. */
record Failure(Throwable cause, @Nullable ObjectKey gang) {
    static Failure of(Throwable thrown) {
        return thrown instanceof GangFailure failure
                ? new Failure(Objects.requireNonNull(failure.getCause()), ObjectKey.ofGang(failure.gang()))
                : new Failure(thrown, null);
    }

    /** For the subject's owner. The exception's own message is left to the log, since it may speak of other tenants' objects. */
    String message(ObjectKey subject) {
        return "the scheduler failed on this " + (subject.kind() == GroupFacts.class ? "gang" : "object") + " with "
                + cause.getClass().getSimpleName()
                + ", so it is set aside and will be tried again; the scheduler's log has the stack trace";
    }

    /** The event goes on the object with these facts. */
    Effect.ReportFailure setAside(ObjectKey subject, Change facts) {
        Target target = switch (facts) {
            case GroupFacts group -> new Target(PodGroup.class, group.ref());
            case PodFacts pod -> new Target(Pod.class, pod.ref());
            case QueueFacts queue -> new Target(Queue.class, queue.ref());
            case BudgetFacts budget -> new Target(PodDisruptionBudget.class, budget.ref());
            case QuotaFacts quota -> new Target(ResourceQuota.class, quota.ref());
            case GpuKindFacts kind -> new Target(GpuKind.class, kind.ref());
            // Events of nodes carry the name in place of the UID, as the kubelet's do.
            case NodeFacts node -> new Target(Node.class, new ObjectRef("", node.name(), node.name()));
            default -> null;
        };
        return new Effect.ReportFailure(
                target,
                target != null
                        ? message(subject)
                        : subject.kind().getSimpleName() + " " + subject.name() + ": " + message(subject),
                cause);
    }

    Effect.ReportFailure unblamed(String outcome) {
        return new Effect.ReportFailure(null, "a decision failed, and " + outcome, cause);
    }
}

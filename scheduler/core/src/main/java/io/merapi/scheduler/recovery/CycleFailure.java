package io.merapi.scheduler.recovery;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.scheduler.cache.GangException;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.DisruptionBudgetFacts;
import io.merapi.scheduler.facts.GpuKindFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.NodeReservationFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.QueuePolicyFacts;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Effect.ReportFailure.InvolvedObject;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The exception that a scheduling cycle threw, and the gang that it was handling, if that is known. */
record CycleFailure(Throwable cause, @Nullable ObjectIdentity gang) {
    static CycleFailure of(Throwable thrown) {
        return thrown instanceof GangException failure
                ? new CycleFailure(Objects.requireNonNull(failure.getCause()), ObjectIdentity.ofGang(failure.gang()))
                : new CycleFailure(thrown, null);
    }

    /**
     * The message for the subject's owner. It leaves out the exception's message, which may name other tenants'
     * objects.
     */
    String message(ObjectIdentity subject) {
        return "the scheduler failed on this " + (subject.kind() == PodGroupFacts.class ? "gang" : "object") + " with "
                + cause.getClass().getSimpleName()
                + ", so it is set aside and will be tried again; the scheduler's log has the stack trace";
    }

    /** Reports the failure in an event on the object that has these facts. */
    Effect.ReportFailure reportQuarantined(ObjectIdentity subject, Change facts) {
        InvolvedObject target = switch (facts) {
            case PodGroupFacts group -> new InvolvedObject(PodGroup.class, group.ref());
            case NodeReservationFacts reservation -> new InvolvedObject(NodeReservation.class, reservation.ref());
            case PodFacts pod -> new InvolvedObject(Pod.class, pod.ref());
            case QueueFacts queue -> new InvolvedObject(Queue.class, queue.ref());
            case QueuePolicyFacts policy -> new InvolvedObject(QueuePolicy.class, policy.ref());
            case DisruptionBudgetFacts budget -> new InvolvedObject(PodDisruptionBudget.class, budget.ref());
            case ResourceQuotaFacts quota -> new InvolvedObject(ResourceQuota.class, quota.ref());
            case GpuKindFacts kind -> new InvolvedObject(GpuKind.class, kind.ref());
            // An event about a node has the node's name in place of its UID, as the kubelet's events do.
            case NodeFacts node -> new InvolvedObject(Node.class, new ObjectRef("", node.name(), node.name()));
            default -> null;
        };
        return new Effect.ReportFailure(
                target,
                target != null
                        ? message(subject)
                        : subject.kind().getSimpleName() + " " + subject.name() + ": " + message(subject),
                cause);
    }

    Effect.ReportFailure reportWithoutCulprit(String outcome) {
        return new Effect.ReportFailure(null, "a decision failed, and " + outcome, cause);
    }
}

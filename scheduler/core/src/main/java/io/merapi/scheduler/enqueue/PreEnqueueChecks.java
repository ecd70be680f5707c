package io.merapi.scheduler.enqueue;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.api.scheduling.QueueState;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.cache.WaitReason.Code;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.queueing.GangQueueingState;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The wait reasons that have nothing to do with capacity: a missing or closed queue, a missing PodGroup, too few pods,
 * or no matching kind of GPU.
 */
public final class PreEnqueueChecks {
    /**
     * PodGroups and their pods arrive by separate watches, so one that is missing is reported only after this long.
     */
    private static final Duration GRACE = Duration.ofSeconds(2);

    private PreEnqueueChecks() {}

    public static WaitReason noGroup(Gang gang) {
        return new WaitReason(
                Code.POD_GROUP_NOT_FOUND,
                gang.name().isEmpty()
                        ? "the pod has no annotation " + Keys.GROUP_NAME
                                + ", and the controller has not given it a PodGroup"
                        : "PodGroup \"" + gang.name() + "\" does not exist in namespace \"" + gang.namespace() + "\"");
    }

    /** Null if the group's queue lets it compete. A partial gang may always be completed, also in a closed queue. */
    public static @Nullable WaitReason checkQueue(Gang gang, PodGroupFacts.Spec spec) {
        QueueInfo queue = gang.queue();
        String name = "queue \"" + spec.queue() + "\"";
        if (spec.parseError() != null) {
            return new WaitReason(Code.INVALID, spec.parseError());
        }
        if (queue == null) {
            return new WaitReason(Code.QUEUE_NOT_FOUND, name + " does not exist");
        }
        if (queue.spec().parseError() != null) {
            return new WaitReason(
                    Code.INVALID, name + " cannot be read: " + queue.spec().parseError());
        }
        return queue.spec().state() == QueueState.OPEN || gang.isPartial()
                ? null
                : new WaitReason(
                        Code.QUEUE_NOT_OPEN,
                        name + " is " + queue.spec().state().wire());
    }

    /** Null if every task that asks for GPUs has a kind chosen. A partial gang may always be completed. */
    public static @Nullable WaitReason checkGpuKinds(Gang gang, List<ResolvedGpuKind> models) {
        for (var task : gang.gpuTasks().byRole().entrySet()) {
            if (gang.gpuTasks().choice().kinds(task.getKey()).isEmpty() && !gang.isPartial()) {
                return new WaitReason(
                        Code.NO_GPU_KIND,
                        "task " + WireValues.quote(task.getKey()) + " can have no GPU: "
                                + task.getValue().request().explainNoEligibleKind(models));
            }
        }
        return null;
    }

    /** Null unless the last bind of one of the gang's pods failed. */
    public static @Nullable WaitReason bindFailure(Gang gang) {
        return gang.pods().withBindFailure().stream()
                .min(Comparator.comparing(pod -> pod.ref().name()))
                .map(pod -> new WaitReason(
                        Code.BIND_REFUSED,
                        "pod \"" + pod.ref().name() + "\" could not be bound: "
                                + requireNonNull(pod.bindFailure()).cause()))
                .orElse(null);
    }

    public static WaitReason tooFewPods(Gang gang, GangMinimum lacking) {
        Optional<String> other = gang.pods().otherScheduler();
        if (other.isPresent()) {
            return WaitReason.forPodsOf(other.get());
        }
        if (gang.pods().count(PodStage.GATED) > 0) {
            return new WaitReason(Code.SCHEDULING_GATED, "pods that the gang needs have scheduling gates");
        }
        if (!lacking.roles().isEmpty()
                && (gang.minimum().roles().size() > 1 || gang.minimum().anyRole() > 0)) {
            String role = lacking.roles().keySet().iterator().next();
            return new WaitReason(
                    Code.NOT_ENOUGH_PODS_OF_TASK,
                    "waiting for pods: task \"" + role + "\" has fewer than its minimum of "
                            + gang.minimum().of(role));
        }
        return new WaitReason(
                Code.NOT_ENOUGH_TASKS,
                "waiting for pods: the gang has fewer than its minimum of "
                        + gang.minimum().total()
                        + (gang.pods().hasDriver() && gang.startedPods() == 0
                                ? "; a Spark driver creates its executors only once it runs, so minMember must be 1"
                                : ""));
    }

    /** Returns the reason once the pods or the PodGroup have been missing for {@link #GRACE}, and null until then. */
    public static @Nullable WaitReason afterGrace(WaitReason reason, Gang gang, CurrentCycle cycle) {
        Instant since = IncompleteGangTimer.of(gang).start(cycle.now());
        Instant grewAt = gang.lifecycle().lastGrewAt();
        WaitReason before = GangQueueingState.of(gang).waitReason();
        boolean alreadySaid = before != null && before.code() == reason.code();
        return alreadySaid || cycle.isDue((since.isAfter(grewAt) ? since : grewAt).plus(GRACE), gang) ? reason : null;
    }
}

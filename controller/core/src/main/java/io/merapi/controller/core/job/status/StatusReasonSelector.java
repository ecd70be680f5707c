package io.merapi.controller.core.job.status;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.desired.DependentResources;
import io.merapi.controller.core.job.desired.LostPodPlanner;
import io.merapi.controller.core.job.lifecycle.PolicyRunTime;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.policy.PolicyTimers;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import io.merapi.controller.core.job.state.TaskDependencies;
import io.merapi.controller.core.job.state.TaskPods;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Selects the reason and message for the status of an active job: the first problem that blocks it, or else its
 * progress.
 */
public final class StatusReasonSelector {
    private static final int MAX_MESSAGE = 1024;

    private final JobSnapshot snapshot;
    private final JobPods jobPods;
    private final TaskDependencies dependencies;
    private final PolicyTimers policyTimers;
    private final String queue;
    private final Instant now;

    public StatusReasonSelector(
            JobSnapshot snapshot,
            JobPods jobPods,
            TaskDependencies dependencies,
            PolicyTimers policyTimers,
            Instant now) {
        this.now = now;
        this.dependencies = dependencies;
        this.policyTimers = policyTimers;
        this.snapshot = snapshot;
        this.jobPods = jobPods;
        PodGroupStateFacts group = snapshot.group();
        this.queue = group == null
                ? snapshot.resolved().spec().queueOrDefault()
                : group.spec().queueOrDefault();
    }

    /** {@code stopping} is the reason to show while the job's evicted pods terminate, and otherwise null. */
    public StatusReason select(LostPodPlanner lostPods, @Nullable StatusReason stopping) {
        StatusReason statusReason = invalidSpec()
                .or(() -> PolicyRunTime.reasonAt(RunTimeRecord.Stage.APPROACHING, snapshot))
                .or(lostPods::problem)
                .or(() -> Optional.ofNullable(stopping))
                .or(new DependentResources(snapshot)::problem)
                .or(this::podGroupProblem)
                .or(this::podCreationProblem)
                .or(this::containerProblem)
                .or(this::pendingPolicyTimeout)
                .or(dependencies::failure)
                .or(this::badAnnotation)
                .orElseGet(this::progress);
        return new StatusReason(
                statusReason.reason(),
                WireValues.truncate(statusReason.message(), MAX_MESSAGE),
                statusReason.warningReason());
    }

    private Optional<StatusReason> invalidSpec() {
        return snapshot.resolved().isRunnable()
                ? Optional.empty()
                : Optional.of(StatusReason.withWarning(
                        "InvalidSpec", String.join("; ", snapshot.resolved().errors())));
    }

    private Optional<StatusReason> podGroupProblem() {
        Set<String> queues = snapshot.cluster().queues().keySet();
        if (!isEnqueued() && !queues.contains(queue)) {
            return Optional.of(StatusReason.withWarning(
                    "QueueNotFound", "queue \"" + queue + "\" does not exist" + Names.didYouMean(queue, queues)));
        }
        return snapshot.expectations()
                .failureMessage(JobAction.POD_GROUP)
                .map(message -> new StatusReason(
                        "PodGroupRefused", "cannot write the job's PodGroup: " + message, "PodGroupError"));
    }

    private Optional<StatusReason> podCreationProblem() {
        for (TaskPods task : jobPods.tasks()) {
            if (dependencies.isWaiting(task)) {
                continue;
            }
            String name = task.task().name();
            for (var missing = task.missing().iterator(); missing.hasNext(); ) {
                int index = missing.nextInt();
                Optional<StatusReason> reason = creationBlocker(
                                name, JobPodFacts.name(snapshot.ref().name(), name, index))
                        .or(() -> missingGpuKind(name, index));
                if (reason.isPresent()) {
                    return reason;
                }
            }
        }
        return Optional.empty();
    }

    private Optional<StatusReason> creationBlocker(String task, String pod) {
        JobPodFacts occupant = snapshot.pods().get(pod);
        if (occupant != null && !occupant.jobUid().isEmpty()) {
            return Optional.of(StatusReason.of(
                    "WaitingForOldPods", "the pods of an earlier job of the same name have not gone yet"));
        }
        if (occupant != null
                || snapshot.expectations().failureMessage(JobAction.podKey(pod)).isPresent()) {
            return Optional.of(new StatusReason(
                    "PodNameTaken", "pod " + pod + " exists and does not belong to this job", "FailedCreate"));
        }
        return snapshot.expectations()
                .failureMessage(JobAction.taskBackoffKey(task))
                .map(message -> new StatusReason(
                        "PodRefused", "cannot create the pods of task \"" + task + "\": " + message, "FailedCreate"))
                .or(() -> snapshot.rejectionBackoff(pod, now));
    }

    private Optional<StatusReason> missingGpuKind(String task, int index) {
        return Optional.ofNullable(snapshot.gpuChoice().kindOf(task, index))
                .filter(kind -> !snapshot.cluster().gpuKinds().containsKey(kind))
                .map(kind -> StatusReason.withWarning(
                        "GpuKindNotFound",
                        "task \"" + task + "\" runs on the GpuKind " + WireValues.quote(kind)
                                + ", which does not exist"));
    }

    private Optional<StatusReason> containerProblem() {
        for (TaskPods task : jobPods.tasks()) {
            Optional<StatusReason> reason = task.active().stream()
                    .filter(pod -> pod.containers().startFailure() != null)
                    .min(Comparator.comparingInt(JobPodFacts::index))
                    .map(pod -> requireNonNull(pod.containers().startFailure()))
                    .map(startFailure -> StatusReason.withWarning(
                            startFailure.reason(), "task \"" + task.task().name() + "\" " + startFailure.message()))
                    .or(() -> task.task().claims().isEmpty() || task.count(PodPhase.PENDING) == 0
                            ? Optional.empty()
                            : new DependentResources(snapshot).missingClaimOf(task.task()));
            if (reason.isPresent()) {
                return reason;
            }
        }
        return Optional.empty();
    }

    /** Empty if the scheduler gives a reason, which is more informative. */
    private Optional<StatusReason> pendingPolicyTimeout() {
        return policyTimers
                .next()
                .filter(_ -> schedulersReason().isEmpty())
                .map(timer -> StatusReason.of(
                        "PolicyTimeout",
                        "after " + timer.event().wire()
                                + (timer.task().isEmpty() ? "" : " in task \"" + timer.task() + "\"")
                                + ", the policy "
                                + timer.action().wire() + " is due at "
                                + WireValues.formatTime(timer.due())));
    }

    private Optional<StatusReason> badAnnotation() {
        return JobAnnotations.errors(snapshot.job().getMetadata().getAnnotations()).entrySet().stream()
                .findFirst()
                .map(error -> StatusReason.withWarning(
                        "InvalidAnnotation", error.getKey() + " is ignored: " + error.getValue()));
    }

    private Optional<StatusReason> schedulersReason() {
        PodGroupStateFacts group = snapshot.group();
        PodGroupStateFacts.UnschedulableCondition waiting = group == null ? null : group.unschedulable();
        return waiting == null || (isEnqueued() && waiting.isForMissingPods())
                ? Optional.empty()
                : Optional.of(new StatusReason(waiting.reason(), waiting.message(), "PodGroupPending"));
    }

    private StatusReason progress() {
        ResolvedJobSpec resolved = snapshot.resolved();
        int needed = resolved.requiredPods();
        if (resolved.replicas() == 0) {
            return StatusReason.of("NoReplicas", "every task has 0 replicas");
        }
        if (jobPods.started() >= needed) {
            return StatusReason.of(
                    "GangStarted", "the gang's minimum of " + StatusReason.podCountText(needed) + " has started");
        }
        return schedulersReason()
                .orElseGet(() -> isEnqueued()
                        ? dependencies
                                .waitingFor()
                                .orElse(StatusReason.of(
                                        "Starting",
                                        "admitted to queue \"" + queue + "\"; waiting for the gang's pods to start"))
                        : StatusReason.of(
                                "Submitted", "waiting for the scheduler to admit the job to queue \"" + queue + "\""));
    }

    private boolean isEnqueued() {
        PodGroupStateFacts group = snapshot.group();
        return group != null && group.isEnqueued();
    }
}

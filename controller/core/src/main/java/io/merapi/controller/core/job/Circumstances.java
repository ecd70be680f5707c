package io.merapi.controller.core.job;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Names;
import io.merapi.api.Wire;
import io.merapi.api.batch.JobAnnotations;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.PodPhase;
import java.time.Instant;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;

/** Finds the most useful true thing to say of a job that is under way. */
final class Circumstances {
    private static final int MAX_MESSAGE = 1024;

    private final JobView view;
    private final Census census;
    private final Dependencies dependencies;
    private final Timers timers;
    private final String queue;
    private final Instant now;

    Circumstances(JobView view, Census census, Dependencies dependencies, Timers timers, Instant now) {
        this.now = now;
        this.dependencies = dependencies;
        this.timers = timers;
        this.view = view;
        this.census = census;
        GroupFact group = view.group();
        this.queue = group == null
                ? view.blueprint().spec().queueOrDefault()
                : group.spec().queueOrDefault();
    }

    Cause cause(LostPodPlanner lostPods) {
        Cause cause = invalid()
                .or(lostPods::trouble)
                .or(new Equipment(view)::trouble)
                .or(this::groupTrouble)
                .or(this::podTrouble)
                .or(this::containerTrouble)
                .or(this::timer)
                .or(dependencies::failure)
                .or(this::badAnnotation)
                .orElseGet(this::progress);
        return new Cause(cause.reason(), Wire.cut(cause.message(), MAX_MESSAGE), cause.warning());
    }

    private Optional<Cause> invalid() {
        return view.blueprint().runnable()
                ? Optional.empty()
                : Optional.of(Cause.trouble(
                        "InvalidSpec", String.join("; ", view.blueprint().faults())));
    }

    private Optional<Cause> groupTrouble() {
        Set<String> queues = view.surroundings().queues().keySet();
        if (!admitted() && !queues.contains(queue)) {
            return Optional.of(Cause.trouble(
                    "QueueNotFound", "queue \"" + queue + "\" does not exist" + Names.didYouMean(queue, queues)));
        }
        return view.attempts()
                .trouble(JobAction.GROUP)
                .map(words ->
                        new Cause("PodGroupRefused", "cannot write the job's PodGroup: " + words, "PodGroupError"));
    }

    private Optional<Cause> podTrouble() {
        for (TaskCensus task : census.tasks()) {
            if (dependencies.holdsBack(task)) {
                continue;
            }
            String name = task.task().name();
            for (var missing = task.missing().iterator(); missing.hasNext(); ) {
                int index = missing.nextInt();
                Optional<Cause> cause = obstacle(name, PodFact.name(view.ref().name(), name, index))
                        .or(() -> missingGpuKind(name, index));
                if (cause.isPresent()) {
                    return cause;
                }
            }
        }
        return Optional.empty();
    }

    private Optional<Cause> obstacle(String task, String pod) {
        PodFact occupant = view.pods().get(pod);
        if (occupant != null && !occupant.jobUid().isEmpty()) {
            return Optional.of(
                    Cause.of("WaitingForOldPods", "the pods of an earlier job of the same name have not gone yet"));
        }
        if (occupant != null || view.attempts().trouble(JobAction.podKey(pod)).isPresent()) {
            return Optional.of(new Cause(
                    "PodNameTaken", "pod " + pod + " exists and does not belong to this job", "FailedCreate"));
        }
        return view.attempts()
                .trouble(JobAction.taskSubject(task))
                .map(words -> new Cause(
                        "PodRefused", "cannot create the pods of task \"" + task + "\": " + words, "FailedCreate"))
                .or(() -> view.rejectionBackoff(pod, now));
    }

    private Optional<Cause> missingGpuKind(String task, int index) {
        return Optional.ofNullable(view.gpuChoice().kindOf(task, index))
                .filter(kind -> !view.surroundings().gpuKinds().containsKey(kind))
                .map(kind -> Cause.trouble(
                        "GpuKindNotFound",
                        "task \"" + task + "\" runs on the GpuKind " + Wire.quote(kind) + ", which does not exist"));
    }

    private Optional<Cause> containerTrouble() {
        for (TaskCensus task : census.tasks()) {
            Optional<Cause> cause = task.active().stream()
                    .filter(pod -> pod.containers().obstacle() != null)
                    .min(Comparator.comparingInt(PodFact::index))
                    .map(pod -> requireNonNull(pod.containers().obstacle()))
                    .map(obstacle -> Cause.trouble(
                            obstacle.reason(), "task \"" + task.task().name() + "\" " + obstacle.message()))
                    .or(() -> task.task().claims().isEmpty() || task.count(PodPhase.PENDING) == 0
                            ? Optional.empty()
                            : new Equipment(view).missingClaimOf(task.task()));
            if (cause.isPresent()) {
                return cause;
            }
        }
        return Optional.empty();
    }

    /** Unless the scheduler has a reason to give, which tells more. */
    private Optional<Cause> timer() {
        return timers.next()
                .filter(_ -> schedulersReason().isEmpty())
                .map(timer -> Cause.of(
                        "PolicyTimeout",
                        "after " + timer.event().wire()
                                + (timer.task().isEmpty() ? "" : " in task \"" + timer.task() + "\"") + ", the policy "
                                + timer.action().wire() + " is due at " + Wire.time(timer.due())));
    }

    private Optional<Cause> badAnnotation() {
        return JobAnnotations.faults(view.job().getMetadata().getAnnotations()).entrySet().stream()
                .findFirst()
                .map(fault -> Cause.trouble("InvalidAnnotation", fault.getKey() + " is ignored: " + fault.getValue()));
    }

    private Optional<Cause> schedulersReason() {
        GroupFact group = view.group();
        GroupFact.Wait waiting = group == null ? null : group.waiting();
        return waiting == null || (admitted() && waiting.isForPods())
                ? Optional.empty()
                : Optional.of(new Cause(waiting.reason(), waiting.message(), "PodGroupPending"));
    }

    private Cause progress() {
        Blueprint blueprint = view.blueprint();
        int needed = blueprint.quorum();
        if (blueprint.replicas() == 0) {
            return Cause.of("NoReplicas", "every task has 0 replicas");
        }
        if (census.started() >= needed) {
            return Cause.of("GangStarted", "the gang's minimum of " + Cause.pods(needed) + " has started");
        }
        return schedulersReason()
                .orElseGet(() -> admitted()
                        ? dependencies
                                .waitingFor()
                                .orElse(Cause.of(
                                        "Starting",
                                        "admitted to queue \"" + queue + "\"; waiting for the gang's pods to start"))
                        : Cause.of(
                                "Submitted", "waiting for the scheduler to admit the job to queue \"" + queue + "\""));
    }

    private boolean admitted() {
        GroupFact group = view.group();
        return group != null && group.admitted();
    }
}

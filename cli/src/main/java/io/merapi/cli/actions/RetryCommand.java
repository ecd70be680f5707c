package io.merapi.cli.actions;

import static io.merapi.cli.actions.ActionTargets.nameOf;
import static io.merapi.cli.actions.ActionTargets.phaseOf;

import io.merapi.api.Keys;
import io.merapi.api.Owners;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.FlowPhase;
import io.merapi.api.flow.FlowStep;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.controller.core.jobflow.StepRequests;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** kubectl merapi retry. */
@Command(
        name = "retry",
        description = "Run vcjobs or JobFlows again that have failed or were cancelled. A job keeps its name, history"
                + " and volumes, and all of its pods run again. A flow keeps its completed steps.")
public final class RetryCommand implements Callable<Integer> {
    @Parameters(paramLabel = "JOB_OR_FLOW", arity = "1..*", description = "Each is NAME, vcjob/NAME or jobflow/NAME.")
    List<String> names = new ArrayList<>();

    private final ClusterOptions cluster;
    private final SuggestedCommands commands;
    private final ActionTargets targets;

    public RetryCommand(ClusterOptions cluster) {
        this.cluster = cluster;
        this.commands = new SuggestedCommands(cluster);
        this.targets = new ActionTargets(cluster, commands::howToRetry);
    }

    @Override
    public Integer call() {
        return targets.forEach(names, target -> {
            if (target.isTerminating()) {
                throw new CommandException(nameOf(target) + " is being deleted");
            }
            return target.kind() == Job.class ? retryJob(target) : retryFlow(target);
        });
    }

    private Runnable retryJob(StoredObject target) {
        Job job = target.as(Job.class).orElseThrow(() -> unreadable(target));
        if (!CancelAndRetry.canRetry(job)) {
            throw phaseOf(target).startsWith("Abort")
                    ? new CommandException(nameOf(target) + " is suspended; run: "
                            + commands.kubectl("merapi", "resume", target.name()))
                    : hasNotFailed(target);
        }
        Owners.controllerOf(job.getMetadata(), JobFlow.class)
                .flatMap(owner -> cluster.api().find(JobFlow.class, owner.namespace(), owner.name()))
                .filter(RetryCommand::isCancelled)
                .ifPresent(flow -> {
                    throw new CommandException(nameOf(target) + " is a step of " + nameOf(flow)
                            + ", which is cancelled; run: " + commands.kubectl("merapi", "retry", nameOf(flow)));
                });
        request(target);
        return () -> cluster.terminal()
                .line(nameOf(target)
                        + targets.await(
                                        target,
                                        now -> now.as(Job.class)
                                                .filter(CancelAndRetry::awaitsRetry)
                                                .isEmpty())
                                .map(_ -> " retried")
                                .orElse(" will be retried when the controller has seen its old pods stop"));
    }

    private Runnable retryFlow(StoredObject flow) {
        String phase = phaseOf(flow);
        boolean canRetry = phase.equals(FlowPhase.FAILED.wire())
                || (isCancelled(flow) && !phase.equals(FlowPhase.SUCCEED.wire()))
                || !flow.annotation(Keys.RETRY).isEmpty();
        if (!canRetry) {
            throw hasNotFailed(flow);
        }
        refuseToDeleteVolumes(flow.as(JobFlow.class).orElseThrow(() -> unreadable(flow)));
        request(flow);
        return () -> {
            if (targets.await(flow, now -> now.annotation(Keys.RETRY).isEmpty()).isEmpty()) {
                throw new CommandException("the retry of " + nameOf(flow)
                        + " is stored, but not carried out yet. The controller keeps trying; for the cause, run: "
                        + commands.kubectl("describe", nameOf(flow)));
            }
            cluster.terminal().line(nameOf(flow) + " retried");
        };
    }

    /** The controller would keep the volumes and run the step as it was, which the user may not want either. */
    private void refuseToDeleteVolumes(JobFlow flow) {
        String namespace = flow.getMetadata().getNamespace();
        Map<String, Job> atRisk = cluster.api().list(Job.class, namespace, "").stream()
                .filter(job -> job.ownerUid().equals(flow.getMetadata().getUid()) && !job.isTerminating())
                .flatMap(job -> job.as(Job.class).stream())
                .filter(job -> CancelAndRetry.canRetry(job) && StepRequests.ownsVolumes(job))
                .collect(Collectors.toMap(job -> job.getMetadata().getName(), job -> job));
        for (FlowStep step :
                flow.getSpec() == null ? List.<FlowStep>of() : flow.getSpec().flows()) {
            String name = step.jobName(flow.getMetadata().getName());
            Job job = atRisk.get(name);
            if (job != null
                    && cluster.api()
                            .find(JobTemplate.class, namespace, step.nameOrEmpty())
                            .flatMap(template -> template.as(JobTemplate.class))
                            .filter(template -> StepRequests.isOutdated(job, StepRequests.jobSpec(step, template)))
                            .isPresent()) {
                throw new CommandException("step " + step.nameOrEmpty() + " has changed, and replacing vcjob/" + name
                        + " would delete its volumes. Undo the change, or give up the volumes and retry again after: "
                        + commands.kubectl("delete", "vcjob", name));
            }
        }
    }

    private void request(StoredObject target) {
        targets.annotate(target, CancelAndRetry.retrying(Instant.now().toString()));
    }

    private static boolean isCancelled(StoredObject flow) {
        return CancelAndRetry.isCancelled(
                flow.as(JobFlow.class).orElseThrow(() -> unreadable(flow)).getMetadata());
    }

    private static CommandException hasNotFailed(StoredObject target) {
        return new CommandException(nameOf(target) + " has not failed: it is " + phaseOf(target));
    }

    private static CommandException unreadable(StoredObject target) {
        return new CommandException(nameOf(target) + " has a field that cannot be read");
    }
}

package io.merapi.cli.actions;

import static io.merapi.cli.actions.ActionTargets.nameOf;
import static io.merapi.cli.actions.ActionTargets.phaseOf;

import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.flow.FlowPhase;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.inmemory.store.StoredObject;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** kubectl merapi cancel. */
@Command(
        name = "cancel",
        description = "Stop vcjobs or JobFlows, and keep them with their history. For any other workload, print the"
                + " command that stops it.")
public final class CancelCommand implements Callable<Integer> {
    @Parameters(paramLabel = "JOB_OR_FLOW", arity = "1..*", description = "Each is NAME, vcjob/NAME or jobflow/NAME.")
    List<String> names = new ArrayList<>();

    private final ClusterOptions cluster;
    private final ActionTargets targets;

    public CancelCommand(ClusterOptions cluster) {
        this.cluster = cluster;
        this.targets = new ActionTargets(cluster, new SuggestedCommands(cluster)::howToCancel);
    }

    @Override
    public Integer call() {
        return targets.forEach(names, this::cancel);
    }

    private Runnable cancel(StoredObject target) {
        boolean isJob = target.kind() == Job.class;
        // A flow that has failed may still have steps that run.
        boolean hasEnded = isJob
                ? isStopping(target)
                        && !target.as(Job.class)
                                .filter(CancelAndRetry::awaitsRetry)
                                .isPresent()
                : phaseOf(target).equals(FlowPhase.SUCCEED.wire());
        if (hasEnded) {
            return () -> reportEnd(target);
        }
        targets.annotate(target, CancelAndRetry.cancelling(target.uid()));
        return () -> targets.await(target, CancelCommand::isStopping)
                .ifPresentOrElse(
                        stopped -> {
                            if (isJob
                                    ? isStopping(stopped) && !wasCancelled(stopped)
                                    : phaseOf(stopped).equals(FlowPhase.SUCCEED.wire())) {
                                reportEnd(stopped);
                            } else {
                                cluster.terminal().line(nameOf(target) + " cancelled");
                            }
                        },
                        () -> cluster.terminal()
                                .line(nameOf(target) + " will be cancelled; the controller has not acted yet"));
    }

    private void reportEnd(StoredObject target) {
        cluster.terminal()
                .line(nameOf(target)
                        + (wasCancelled(target)
                                ? " is already cancelled"
                                : " has already ended: it is " + phaseOf(target)));
    }

    private static boolean wasCancelled(StoredObject job) {
        return job.text("/status/state/reason").equals(CancelAndRetry.CANCELLED)
                || job.text("/status/controlledResources/merapi.io~1cause").startsWith(CancelAndRetry.CANCELLED + ":");
    }

    private static boolean isStopping(StoredObject target) {
        String phase = phaseOf(target);
        return phase.equals(FlowPhase.SUCCEED.wire())
                || JobPhase.of(phase)
                        .filter(known -> !CancelAndRetry.canCancel(known))
                        .isPresent();
    }
}

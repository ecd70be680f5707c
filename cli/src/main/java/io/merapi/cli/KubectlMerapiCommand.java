package io.merapi.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.bus.Action;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.actions.CancelCommand;
import io.merapi.cli.actions.RetryCommand;
import io.merapi.cli.actions.RunCommand;
import io.merapi.cli.dashboard.DashboardCommand;
import io.merapi.cli.doctor.DoctorCommand;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.jobs.JobsCommand;
import io.merapi.cli.jobs.LogsCommand;
import io.merapi.cli.nodes.NodesCommand;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.queues.OpenCloseQueueCommand;
import io.merapi.cli.queues.QueuesCommand;
import io.merapi.cli.resize.ResizeCommand;
import io.merapi.cli.simulate.SimulateCommand;
import io.merapi.cli.snapshot.SnapshotCommand;
import io.merapi.cli.usage.UsageCommand;
import io.merapi.cli.why.WhyCommand;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/**
 * The root command of kubectl merapi. It implements suspend and resume; each other subcommand is a class of its own.
 */
@Command(
        name = "kubectl merapi",
        description = "Inspect and control jobs and queues, and find out why a job waits.",
        synopsisSubcommandLabel = "COMMAND")
public final class KubectlMerapiCommand {
    @Mixin
    final ClusterOptions clusterOptions;

    private KubectlMerapiCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
    }

    public static CommandLine of(ClusterOptions clusterOptions) {
        var commands = new CommandLine(new KubectlMerapiCommand(clusterOptions));
        Stream.of(
                        new WhyCommand(clusterOptions),
                        new SimulateCommand(clusterOptions),
                        new SnapshotCommand(clusterOptions),
                        new JobsCommand(clusterOptions),
                        new QueuesCommand(clusterOptions),
                        new UsageCommand(clusterOptions),
                        new NodesCommand(clusterOptions),
                        new LogsCommand(clusterOptions),
                        new CancelCommand(clusterOptions),
                        new RetryCommand(clusterOptions),
                        new RunCommand(clusterOptions),
                        new ResizeCommand(clusterOptions),
                        new OpenCloseQueueCommand(clusterOptions),
                        new DoctorCommand(clusterOptions),
                        new DashboardCommand(clusterOptions))
                .forEach(commands::addSubcommand);
        return commands;
    }

    @Command(
            name = "suspend",
            description = "Suspend vcjobs: delete their unfinished pods until they are resumed. This spends no retry.")
    void suspend(
            @Parameters(paramLabel = "JOB", arity = "1..*", description = "The names of the vcjobs.")
                    List<String> names) {
        for (StoredObject job : getUnfinishedJobs(names)) {
            // A ResumeJob Command leaves the annotation in place, so setting it again would have no effect.
            if (job.annotation(Keys.SUSPEND).equals("true") && !isAborted(job)) {
                clusterOptions.api().createCommand(job, Action.ABORT_JOB);
            }
            setSuspendAnnotation(job, "true");
            clusterOptions.terminal().line("vcjob/" + job.name() + " suspended");
        }
    }

    @Command(name = "resume", description = "Let suspended vcjobs run again.")
    void resume(
            @Parameters(paramLabel = "JOB", arity = "1..*", description = "The names of the vcjobs.")
                    List<String> names) {
        for (StoredObject job : getUnfinishedJobs(names)) {
            boolean annotated = job.annotation(Keys.SUSPEND).equals("true");
            if (annotated) {
                setSuspendAnnotation(job, null);
            } else if (isAborted(job)) {
                clusterOptions.api().createCommand(job, Action.RESUME_JOB);
            }
            clusterOptions
                    .terminal()
                    .line("vcjob/" + job.name() + (annotated || isAborted(job) ? " resumed" : " is not suspended"));
        }
    }

    private List<StoredObject> getUnfinishedJobs(List<String> names) {
        List<StoredObject> jobs = names.stream().map(this::getJob).toList();
        jobs.forEach(job -> JobPhase.of(job.text("/status/state/phase"))
                .filter(JobPhase::isFinal)
                .ifPresent(phase -> {
                    throw new CommandException("vcjob/" + job.name() + " has ended: it is " + phase.wire()
                            + (phase == JobPhase.COMPLETED ? "" : "; kubectl merapi retry runs it again"));
                }));
        return jobs;
    }

    private StoredObject getJob(String text) {
        String name = NamedWorkload.nameIn(text);
        if (!NamedWorkload.allowsKindOf(text, WorkloadRef.vcjob(name))) {
            throw new CommandException(
                    text
                            + " is not a vcjob; kubectl merapi cancel stops a JobFlow, and says how to stop any other workload");
        }
        return clusterOptions.api().get(Job.class, clusterOptions.namespace(), name);
    }

    private static boolean isAborted(StoredObject job) {
        return job.text("/status/state/phase").startsWith("Abort");
    }

    private void setSuspendAnnotation(StoredObject job, @Nullable String value) {
        ObjectNode patch = Json.object();
        patch.withObject("/metadata/annotations").put(Keys.SUSPEND, value);
        clusterOptions.api().patch(job, patch);
    }
}

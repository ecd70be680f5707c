package io.merapi.cli.create;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.OutputFormat;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;

/** kubectl create vcjob: builds a job from flags, creates it, and with --wait follows it to its end. */
@Command(
        name = "kubectl create vcjob",
        description = "Create a vcjob, a job whose pods start together.",
        customSynopsis = "kubectl create vcjob NAME (--image=IMAGE | --from=CRONJOB) [OPTIONS] [-- COMMAND...]")
public final class CreateVcjobCommand implements Callable<Integer> {
    private static final String JOB_OPTIONS = "jobOptions";

    /** The values of --dry-run. */
    enum DryRun {
        NONE,
        CLIENT,
        SERVER
    }

    @Mixin
    final ClusterOptions clusterOptions;

    @Mixin(name = JOB_OPTIONS)
    final JobManifestOptions jobOptions = new JobManifestOptions("", "");

    @Mixin
    final OutputFormat format = new OutputFormat();

    @Option(
            names = "--dry-run",
            paramLabel = "WHERE",
            description = "With client or server, create nothing. With server, the API server and admission also check"
                    + " the job. Defaults to none.")
    DryRun dryRun = DryRun.NONE;

    @Option(
            names = "--wait",
            description = "Print the job's progress until it ends. Exit with 0 only if it is Completed.")
    boolean wait;

    @Option(
            names = "--from",
            paramLabel = "CRONJOB",
            description =
                    "Run a CronJob of batch.volcano.sh now, given as cronjob/NAME. Its template describes the job, so no flag may.")
    @Nullable
    String from;

    @Spec
    @Nullable
    CommandSpec spec;

    private String lastProgress = "";

    public CreateVcjobCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
    }

    @Override
    public Integer call() {
        if (wait && dryRun != DryRun.NONE) {
            throw new CommandException("--wait does not go with --dry-run");
        }
        ObjectNode manifest = from == null ? jobOptions.manifest() : manualRun(from);
        jobOptions.warnings().forEach(clusterOptions.terminal()::warn);
        clusterOptions
                .explicitNamespace()
                .ifPresent(namespace -> manifest.withObjectProperty("metadata").put("namespace", namespace));
        StoredObject job = dryRun == DryRun.CLIENT
                ? new StoredObject(Job.class, manifest)
                : clusterOptions.api().create(Job.class, clusterOptions.namespace(), manifest, dryRun == DryRun.SERVER);
        format.print(
                clusterOptions.terminal(),
                OutputFormat.withoutManagedFields(job),
                () -> clusterOptions
                        .terminal()
                        .line("job.batch.volcano.sh/" + job.name() + " created"
                                + switch (dryRun) {
                                    case NONE -> "";
                                    case CLIENT -> " (dry run)";
                                    case SERVER -> " (server dry run)";
                                }));
        return wait ? awaitEnd(job) : 0;
    }

    private ObjectNode manualRun(String cronJob) {
        CommandSpec command = requireNonNull(spec);
        ParseResult given = command.commandLine().getParseResult();
        requireNonNull(command.mixins().get(JOB_OPTIONS)).options().stream()
                .map(OptionSpec::longestName)
                .filter(given::hasMatchedOption)
                .findFirst()
                .or(() -> jobOptions.command.stream().findFirst().map(_ -> "a command"))
                .ifPresent(conflict -> {
                    throw new CommandException(
                            "--from takes the whole job from the CronJob, so it does not go with " + conflict);
                });
        return ManualRun.manifest(ManualRun.findCronJob(clusterOptions, cronJob), jobOptions.name);
    }

    private int awaitEnd(StoredObject created) {
        StoredObject job = created;
        while (reportAndCheckUnfinished(job)) {
            try {
                job = watchUntilEnd(job);
            } catch (CommandException e) {
                if (e instanceof ApiStatusException apiStatusException && !apiStatusException.isTransient()) {
                    throw apiStatusException.isNotFound() ? deletedError(created) : apiStatusException;
                }
                printProgress(e.getMessage() + "; trying again");
                LockSupport.parkNanos(Duration.ofSeconds(2).toNanos());
            }
            if (!job.uid().equals(created.uid())) {
                throw deletedError(created);
            }
        }
        return job.text("/status/state/phase").equals(JobPhase.COMPLETED.wire()) ? 0 : 1;
    }

    /**
     * Returns the job once it has ended, or its current state when the watch times out. The final state comes from the
     * watch, because a job with ttlSecondsAfterFinished 0 may be gone before a GET.
     */
    private StoredObject watchUntilEnd(StoredObject job) {
        var ended = new ArrayList<StoredObject>();
        clusterOptions
                .api()
                .watch(
                        Job.class,
                        job.namespace(),
                        ResourceClient.nameSelector(job.name()),
                        job.text("/metadata/resourceVersion"),
                        Duration.ofMinutes(5),
                        (type, object) -> {
                            var seen = new StoredObject(Job.class, object);
                            if (!reportAndCheckUnfinished(seen)) {
                                ended.add(seen);
                            }
                            return ended.isEmpty() && !type.equals("DELETED");
                        });
        return ended.isEmpty() ? clusterOptions.api().get(Job.class, job.namespace(), job.name()) : ended.getFirst();
    }

    private static CommandException deletedError(StoredObject job) {
        return new CommandException("vcjob/" + job.name() + " was deleted before it ended");
    }

    /** Prints the job's progress if it has changed, and returns whether the job has yet to end. */
    private boolean reportAndCheckUnfinished(StoredObject job) {
        JobSummary summary = JobSummary.ofJob(job, null);
        if (!summary.reason().isEmpty()) {
            String counts = Stream.of("running", "succeeded", "failed")
                    .filter(job.json().path("status")::has)
                    .map(count -> job.text("/status/" + count) + " " + count)
                    .collect(Collectors.joining(", "));
            printProgress(summary.phase() + (counts.isEmpty() ? "" : " (" + counts + ")") + ": " + summary.message());
        }
        return job.text("/status/controlledResources/merapi-outcome").isEmpty();
    }

    private void printProgress(String progress) {
        if (!progress.equals(lastProgress)) {
            lastProgress = progress;
            clusterOptions.terminal().errorLine(progress);
        }
    }
}

package io.merapi.cli.actions;

import io.merapi.api.batch.Job;
import io.merapi.cli.create.ManualRun;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.inmemory.store.StoredObject;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** kubectl merapi run. */
@Command(
        name = "run",
        description = "Run a CronJob of batch.volcano.sh now, even if it is suspended. Its schedule stays as it is.")
public final class RunCommand implements Runnable {
    @Parameters(paramLabel = "CRONJOB", description = "The CronJob, as NAME or cronjob/NAME.")
    String cronJob = "";

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "The name of the job. Defaults to the CronJob's name with a random ending.")
    @Nullable
    String name;

    private final ClusterOptions cluster;

    public RunCommand(ClusterOptions cluster) {
        this.cluster = cluster;
    }

    @Override
    public void run() {
        StoredObject source = ManualRun.findCronJob(cluster, cronJob);
        StoredObject job = cluster.api()
                .create(
                        Job.class,
                        source.namespace(),
                        ManualRun.manifest(source, name == null ? nameFor(source) : name),
                        false);
        cluster.terminal().line("vcjob/" + job.name() + " created");
    }

    /** It is no longer than the name of a scheduled run, which admission has checked, and its letter sets it apart. */
    private static String nameFor(StoredObject source) {
        return "%s-m%06x".formatted(source.name(), ThreadLocalRandom.current().nextInt(1 << 24));
    }
}

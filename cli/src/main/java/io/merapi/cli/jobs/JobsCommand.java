package io.merapi.cli.jobs;

import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.OutputFormat;
import io.merapi.cli.output.Terminal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** kubectl merapi jobs: lists vcjobs, and the PodGroups that do not belong to one. */
@Command(name = "jobs", description = "List the vcjobs, and the PodGroups of other workloads such as Spark or Ray.")
public final class JobsCommand implements Runnable {
    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    @Mixin
    final OutputFormat format = new OutputFormat();

    @Option(
            names = {"-A", "--all-namespaces"},
            description = "List the jobs of all namespaces.")
    boolean allNamespaces;

    @Option(
            names = {"-q", "--queue"},
            paramLabel = "NAME",
            description = "List only the jobs of this queue.")
    @Nullable
    String queue;

    @Option(
            names = {"-l", "--selector"},
            paramLabel = "LABELS",
            description = "List only the jobs that match this label selector, such as team=vision.")
    String selector = "";

    public JobsCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public void run() {
        ResourceClient client = clusterOptions.api();
        String namespace = allNamespaces ? "" : clusterOptions.namespace();
        var objects = new ArrayList<>(client.list(Job.class, namespace, ResourceClient.labelSelector(selector)));
        try {
            client.list(PodGroup.class, namespace, ResourceClient.labelSelector(selector)).stream()
                    .filter(group -> JobSummary.ownerJobKey(group).isEmpty())
                    .forEach(objects::add);
        } catch (ApiStatusException e) {
            if (!e.isForbidden()) {
                throw e;
            }
            terminal.errorLine("Hidden from you: podgroups.");
        }
        objects.removeIf(object ->
                queue != null && !queue.equals(WireValues.textOr(object.text("/spec/queue"), Keys.DEFAULT_QUEUE)));
        format.print(terminal, OutputFormat.asList(objects.stream()), () -> {
            if (objects.isEmpty()) {
                terminal.errorLine("No jobs found" + (allNamespaces ? "." : " in " + namespace + " namespace."));
                return;
            }
            terminal.table(
                    "",
                    (allNamespaces ? "NAMESPACE " : "") + "NAME QUEUE STATUS RUNNING MIN AGE REASON"
                            + (format.isWide() ? " MESSAGE" : ""),
                    JobSummary.allIn(new ClusterSnapshot(
                                    client.now(), ClusterSnapshot.SchedulerSettings.BUILT_IN, objects))
                            .stream()
                            .map(job -> List.of(
                                            job.namespace(),
                                            job.kind().equals("vcjob") ? job.name() : job.workload(),
                                            job.queue(),
                                            job.phase(),
                                            job.running(),
                                            job.minimum(),
                                            OutputFormat.age(job.created(), client.now()),
                                            job.reason(),
                                            job.message())
                                    .subList(allNamespaces ? 0 : 1, format.isWide() ? 9 : 8))
                            .toList());
        });
    }
}

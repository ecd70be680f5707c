package io.merapi.cli.vcctl;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Event;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Action;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.output.OutputFormat;
import io.merapi.inmemory.store.StoredObject;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** vcctl job and its subcommands. */
@Command(name = "job", description = "Run, list and control jobs.")
final class VcjobCommands {
    private final VcctlCommand vcctl;

    VcjobCommands(VcctlCommand vcctl) {
        this.vcctl = vcctl;
    }

    /** The flags of vcctl job run, and the job that they describe. */
    static final class RunOptions {
        @Mixin
        final VcctlCommand.NameOptions named = new VcctlCommand.NameOptions();

        @Option(
                names = {"-i", "--image"},
                description = "The container image of the pods. Defaults to busybox.")
        String image = "busybox";

        @Option(
                names = {"-m", "--min"},
                description = "How many pods must start together. Defaults to 1.")
        int min = 1;

        @Option(
                names = {"-r", "--replicas"},
                description = "The number of pods. Defaults to 1.")
        int replicas = 1;

        @Option(
                names = {"-R", "--requests"},
                description = "The requests of each pod. Defaults to cpu=1000m,memory=100Mi.")
        String requests = "cpu=1000m,memory=100Mi";

        @Option(
                names = {"-L", "--limits"},
                description = "The limits of each pod. Defaults to cpu=1000m,memory=100Mi.")
        String limits = "cpu=1000m,memory=100Mi";

        @Option(
                names = {"-S", "--scheduler"},
                description = "The job's schedulerName. Defaults to volcano.")
        String scheduler = Keys.SCHEDULER_NAME;

        @Option(
                names = {"-f", "--filename"},
                paramLabel = "FILE",
                description = "Create the jobs in this file, and ignore the flags that describe a job.")
        @Nullable
        String file;

        StoredObject job() {
            String name = named.name();
            ObjectNode job = SchedulingKinds.newObject(Job.class, name);
            job.withObjectProperty("metadata").put("namespace", named.namespaceOption.namespace);
            ObjectNode template = job.putObject("spec")
                    .put("minAvailable", min)
                    .put("schedulerName", scheduler)
                    .putArray("tasks")
                    .addObject()
                    .put("replicas", replicas)
                    .putObject("template");
            template.putObject("metadata").put("name", name).putObject("labels").put("job.volcano.sh", name);
            ObjectNode resources = template.putObject("spec")
                    .put("restartPolicy", "Never")
                    .putArray("containers")
                    .addObject()
                    .put("name", name)
                    .put("image", image)
                    .put("imagePullPolicy", "IfNotPresent")
                    .putObject("resources");
            parseResourceList(requests, resources.putObject("requests"));
            parseResourceList(limits, resources.putObject("limits"));
            return new StoredObject(Job.class, job);
        }

        private static void parseResourceList(String list, ObjectNode into) {
            for (String entry : WireValues.splitList(list, ",")) {
                String[] parts = entry.split("=", -1);
                if (parts.length != 2) {
                    throw new CommandException(WireValues.quote(entry) + " is not RESOURCE=AMOUNT");
                }
                into.put(parts[0], parts[1]);
            }
        }
    }

    @Command(name = "run", description = "Create a job.")
    void run(@Mixin RunOptions flags) {
        for (StoredObject job : flags.file == null
                ? List.of(flags.job())
                : vcctl.read(flags.file, Job.class, flags.named.namespaceOption.namespace)) {
            vcctl.terminal.line("run job "
                    + vcctl.api()
                            .create(Job.class, job.namespace(), job.json(), false)
                            .name() + " successfully");
        }
    }

    @Command(name = "list", description = "List jobs.")
    void list(
            @Mixin VcctlCommand.ListScopeOptions scope,
            @Option(
                            names = {"-q", "--queue"},
                            defaultValue = "",
                            description = "List only the jobs of this queue.")
                    String queue,
            @Option(
                            names = {"-S", "--scheduler"},
                            defaultValue = "",
                            description = "List only the jobs that have this schedulerName.")
                    String scheduler,
            @Option(
                            names = "--selector",
                            defaultValue = "",
                            description = "List only the jobs whose name contains this text.")
                    String selector) {
        vcctl.table(
                (scope.allNamespaces ? "Namespace " : "")
                        + "Name Creation Phase JobType Replicas Min Pending Running Succeeded Failed Unknown RetryCount",
                vcctl.api().list(Job.class, scope.namespace(), "").stream()
                        .filter(job -> job.name().contains(selector)
                                && (queue.isEmpty() || queue.equals(job.text("/spec/queue")))
                                && (scheduler.isEmpty() || scheduler.equals(job.text("/spec/schedulerName"))))
                        .map(job -> Stream.concat(
                                        Stream.of(
                                                job.namespace(),
                                                job.name(),
                                                job.text("/metadata/creationTimestamp")
                                                        .replaceFirst("T.*", ""),
                                                JobSummary.ofJob(job, null).phase(),
                                                WireValues.textOr(job.label("volcano.sh/job-type"), "Batch"),
                                                Integer.toString(job.json()
                                                        .at("/spec/tasks")
                                                        .valueStream()
                                                        .mapToInt(task -> task.path("replicas")
                                                                .asInt())
                                                        .sum())),
                                        Stream.of(
                                                        "minAvailable",
                                                        "pending",
                                                        "running",
                                                        "succeeded",
                                                        "failed",
                                                        "unknown",
                                                        "retryCount")
                                                .map(count -> WireValues.textOr(job.text("/status/" + count), "0")))
                                .skip(scope.allNamespaces ? 0 : 1)
                                .toList())
                        .toList());
    }

    @Command(name = "view", description = "Print a job as YAML, followed by its events.")
    void view(@Mixin VcctlCommand.NameOptions nameOptions) {
        StoredObject job = nameOptions.get(vcctl.api(), Job.class);
        ObjectNode view = Json.object().put("Name", job.name()).put("Namespace", job.namespace());
        OutputFormat.withoutManagedFields(job)
                .forEachEntry((field, value) -> view.set(
                        field.equals("apiVersion")
                                ? "API Version"
                                : field.substring(0, 1).toUpperCase(Locale.ROOT) + field.substring(1),
                        value));
        vcctl.terminal.yaml(view);
        vcctl.terminal.line("Events:");
        vcctl.terminal.table(
                "  ",
                "Type Reason Age From Message",
                vcctl
                        .api()
                        .list(Event.class, job.namespace(), "&fieldSelector=involvedObject.uid%3D" + job.uid())
                        .stream()
                        .sorted(Comparator.comparing(StoredObject::created))
                        .map(event -> List.of(
                                event.text("/type"),
                                event.text("/reason"),
                                OutputFormat.age(
                                        event.text("/metadata/creationTimestamp"),
                                        vcctl.api().now()),
                                event.text("/source/component"),
                                event.text("/message")))
                        .toList());
    }

    @Command(name = "delete", description = "Delete a job.")
    void delete(@Mixin VcctlCommand.NameOptions nameOptions) {
        vcctl.api().delete(Job.class, nameOptions.namespaceOption.namespace, nameOptions.name());
        vcctl.terminal.line("delete job " + nameOptions.name() + " successfully");
    }

    @Command(name = "suspend", description = "Suspend a job with an AbortJob Command, until it is resumed.")
    void suspend(@Mixin VcctlCommand.NameOptions nameOptions) {
        vcctl.api().createCommand(nameOptions.get(vcctl.api(), Job.class), Action.ABORT_JOB);
    }

    @Command(name = "resume", description = "Let a suspended job run again.")
    void resume(@Mixin VcctlCommand.NameOptions nameOptions) {
        vcctl.api().createCommand(nameOptions.get(vcctl.api(), Job.class), Action.RESUME_JOB);
    }
}

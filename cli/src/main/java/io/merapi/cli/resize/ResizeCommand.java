package io.merapi.cli.resize;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.resources.Quantities;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** kubectl merapi resize. It does for a vcjob what kubectl set resources does for the built-in kinds. */
@Command(
        name = "resize",
        description =
                "Change the resources of a vcjob that has never run. It keeps its age, and so its place in the queue.")
public final class ResizeCommand implements Runnable {
    private static final int MAX_ATTEMPTS = 5;

    @Parameters(index = "0", paramLabel = "JOB", description = "The name of the vcjob.")
    String name = "";

    @Parameters(
            index = "1..*",
            arity = "1..*",
            paramLabel = "RESOURCE=AMOUNT",
            description = "What each container is to have, such as cpu=4, memory=16Gi or nvidia.com/gpu=2.")
    List<String> amounts = List.of();

    @Option(
            names = "--task",
            paramLabel = "NAME",
            description = "The task. Defaults to each that asks for the resource.")
    String task = "";

    @Option(
            names = {"-c", "--container"},
            paramLabel = "NAME",
            description = "The container or init container. Defaults to each container that asks for the resource.")
    String container = "";

    private final ClusterOptions clusterOptions;

    public ResizeCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
    }

    @Override
    public void run() {
        List<ResourceEdit> edits = amounts.stream().map(this::parse).toList();
        for (int attempt = 1; ; attempt++) {
            try {
                resize(edits);
                return;
            } catch (ApiStatusException e) {
                // The controller may have written the job's status since it was read.
                if (!e.isConflict() || attempt == MAX_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    private ResourceEdit parse(String argument) {
        String[] parts = argument.split("=", 2);
        if (parts.length < 2 || parts[0].isEmpty()) {
            throw new CommandException(WireValues.quote(argument) + " is not RESOURCE=AMOUNT, such as cpu=4");
        }
        try {
            Quantities.parse(parts[1]);
        } catch (IllegalArgumentException e) {
            throw new CommandException(WireValues.quote(parts[1]) + " is not an amount, such as 4, 500m or 16Gi", e);
        }
        return new ResourceEdit(task, container, parts[0], parts[1]);
    }

    private void resize(List<ResourceEdit> edits) {
        StoredObject job =
                clusterOptions.api().get(Job.class, clusterOptions.namespace(), NamedWorkload.vcjobNameIn(name));
        JsonNode tasks = job.spec().path("tasks").deepCopy();
        edits.forEach(edit -> edit.applyTo(tasks));
        boolean changes = !tasks.equals(job.spec().path("tasks"));
        if (changes) {
            // A merge patch replaces the whole list, so it must not undo an edit that was made meanwhile.
            ObjectNode patch = Json.object();
            patch.putObject("metadata").put("resourceVersion", job.text("/metadata/resourceVersion"));
            patch.putObject("spec").set("tasks", tasks);
            clusterOptions.api().patch(job, patch);
        }
        clusterOptions.terminal().line("vcjob/" + job.name() + (changes ? " resized" : " unchanged"));
    }
}

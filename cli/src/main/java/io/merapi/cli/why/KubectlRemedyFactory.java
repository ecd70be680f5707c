package io.merapi.cli.why;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.zjsonpatch.JsonPatch;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.output.ShellWords;
import io.merapi.cli.resize.ResourceEdit;
import io.merapi.inmemory.store.StoredObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds remedies whose commands are kubectl command lines for a POSIX shell. {@code flags} choose the cluster. */
public record KubectlRemedyFactory(List<String> flags) {
    /** Sets a field, or with null removes it. */
    record FieldEdit(String pointer, @Nullable JsonNode value) {}

    String command(String... words) {
        return "kubectl "
                + Stream.concat(Stream.of(words), flags.stream())
                        .map(ShellWords::quote)
                        .collect(Collectors.joining(" "));
    }

    String commandOn(StoredObject object, List<String> verb, String... more) {
        Stream<String> namespace = object.namespace().isEmpty() ? Stream.empty() : Stream.of("-n", object.namespace());
        // The full resource name is needed, because other schedulers have CRDs named podgroups and queues too.
        String kind = Set.of(PodGroup.class, Queue.class).contains(object.kind())
                ? HasMetadata.getFullResourceName(object.kind())
                : SchedulingKinds.kubectlName(object.kind());
        return command(Stream.of(
                        verb.stream(),
                        Stream.of(verb.getFirst().equals("merapi") ? object.name() : kind + "/" + object.name()),
                        namespace,
                        Stream.of(more))
                .flatMap(words -> words)
                .toArray(String[]::new));
    }

    static ObjectNode patchSetting(String pointer, @Nullable Object value) {
        ObjectNode patch = Json.object();
        JsonPointer place = JsonPointer.compile(pointer);
        patch.withObject(place.head()).set(place.last().getMatchingProperty(), Json.MAPPER.valueToTree(value));
        return patch;
    }

    Remedy patch(String change, StoredObject object, ObjectNode patch) {
        return new Remedy(
                change,
                List.of(commandOn(object, List.of("patch"), "--type=merge", "-p", patch.toString())),
                simulation -> simulation.patch(object, patch));
    }

    Remedy create(String change, StoredObject object) {
        return new Remedy(
                change,
                List.of("printf %s " + ShellWords.quote(object.json().toString()) + " | "
                        + command("create", "-f", "-")),
                simulation -> simulation.apply(object));
    }

    /** A JSON patch, which unlike a merge patch can change one task and leave the rest of the list alone. */
    Remedy edit(String change, StoredObject job, List<FieldEdit> edits) {
        ArrayNode operations = Json.MAPPER.createArrayNode();
        for (FieldEdit edit : edits) {
            ObjectNode operation = operations
                    .addObject()
                    .put("op", edit.value() == null ? "remove" : "add")
                    .put("path", edit.pointer());
            if (edit.value() != null) {
                operation.set("value", edit.value());
            }
        }
        JsonNode patch = MergePatch.between(job.json(), JsonPatch.apply(operations, job.json()));
        return new Remedy(
                change,
                List.of(commandOn(job, List.of("patch"), "--type=json", "-p", operations.toString())),
                simulation -> simulation.patch(job, patch));
    }

    Remedy resize(String change, StoredObject job, List<ResourceEdit> edits) {
        JsonNode tasks = job.spec().path("tasks").deepCopy();
        var commands = new ArrayList<String>();
        for (ResourceEdit edit : edits) {
            edit.applyTo(tasks);
            var arguments = new ArrayList<>(List.of(edit.resource() + "=" + edit.amount()));
            if (!edit.task().isEmpty()) {
                arguments.add("--task=" + edit.task());
            }
            if (!edit.container().isEmpty()) {
                arguments.add("--container=" + edit.container());
            }
            commands.add(commandOn(job, List.of("merapi", "resize"), arguments.toArray(String[]::new)));
        }
        return new Remedy(change, commands, simulation -> simulation.patch(job, patchSetting("/spec/tasks", tasks)));
    }
}

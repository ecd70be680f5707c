package io.merapi.cli.why;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.MergePatch;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.output.ShellWords;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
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

    /**
     * Replaces a job with an edited copy, for fields that are immutable. The command edits the stored job, so no field
     * that a snapshot leaves out is lost. It fails if the job has started meanwhile, and saves the old job in a file in
     * case the new one is refused.
     */
    Remedy resubmit(String change, StoredObject job, List<FieldEdit> edits, boolean namespaceHasQueue) {
        ObjectNode edited = job.json().deepCopy().without("status");
        ArrayNode operations = Json.MAPPER.createArrayNode();
        Stream.of("/metadata/uid", "/status/state/phase")
                .filter(pointer -> !job.text(pointer).isEmpty())
                .forEach(pointer -> operations
                        .addObject()
                        .put("op", "test")
                        .put("path", pointer)
                        .put("value", job.text(pointer)));
        for (FieldEdit edit : edits) {
            JsonPointer place = JsonPointer.compile(edit.pointer());
            ObjectNode field = Json.object().set(place.last().getMatchingProperty(), edit.value());
            edited.withObject(place.head()).remove(place.last().getMatchingProperty());
            MergePatch.apply(edited.withObject(place.head()), field);
            MergePatch.apply(
                    operations
                            .addObject()
                            .put("op", edit.value() == null ? "remove" : "add")
                            .put("path", edit.pointer()),
                    Json.object().set("value", edit.value()));
        }
        var pipe = new StringJoiner(" | ")
                .add(commandOn(job, List.of("get"), "-o", "json"))
                .add("tee " + ShellWords.quote(job.name() + ".before.json"))
                .add(command("patch", "--local", "-f", "-", "--type=json", "-p", operations.toString(), "-o", "json"));
        // Without this annotation, admission replaces the queue "default" with the namespace's queue.
        if (namespaceHasQueue && edited.at("/spec/queue").asText().equals(Keys.DEFAULT_QUEUE)) {
            edited.withObject("/metadata/annotations").put(Keys.QUEUE_CHOICE, Keys.DEFAULT_QUEUE);
            pipe.add(command(
                    "annotate",
                    "--local",
                    "-f",
                    "-",
                    "--overwrite",
                    Keys.QUEUE_CHOICE + "=" + Keys.DEFAULT_QUEUE,
                    "-o",
                    "json"));
        }
        String command = pipe.add(command("replace", "--force", "-f", "-")).toString();
        return new Remedy(change + ", as a new job of the same name", List.of(command), simulation -> {
            simulation.remove(job);
            simulation.settle().apply(new StoredObject(Job.class, edited));
        });
    }
}

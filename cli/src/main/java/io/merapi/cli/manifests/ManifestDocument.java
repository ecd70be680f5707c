package io.merapi.cli.manifests;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
import java.util.function.ToIntFunction;

/**
 * One object of a user's YAML or JSON file, which can report an error with its file and line.
 *
 * @param lineOfPointer the line of the field at a JSON pointer, or of its nearest ancestor if the field is absent
 */
public record ManifestDocument(String file, ObjectNode json, ToIntFunction<String> lineOfPointer) {
    public CommandException errorAt(String pointer, String cause) {
        return new CommandException(file + ":" + lineOfPointer.applyAsInt(pointer) + ": " + cause);
    }

    /** Finds the line from the field path that starts the message, as in "spec.tasks[0].name: ...". */
    public CommandException errorAt(String cause) {
        String field = cause.substring(0, Math.max(0, cause.indexOf(": ")));
        return errorAt("/" + field.replace("]", "").replaceAll("[.\\[]", "/"), cause);
    }

    public boolean is(Class<? extends HasMetadata> kind) {
        return json.path("apiVersion").asText().equals(HasMetadata.getApiVersion(kind))
                && json.path("kind").asText().equals(HasMetadata.getKind(kind));
    }

    public String quotedType() {
        return WireValues.quote(
                json.path("apiVersion").asText() + " " + json.path("kind").asText());
    }
}

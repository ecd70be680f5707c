package io.merapi.cli.files;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Wire;
import io.merapi.cli.state.Failure;
import java.util.function.ToIntFunction;

/**
 * One object of a user's file.
 *
 * @param lines the line of what a JSON pointer leads to, or of the nearest part that is there
 */
public record Document(String file, ObjectNode json, ToIntFunction<String> lines) {
    public Failure fault(String pointer, String cause) {
        return new Failure(file + ":" + lines.applyAsInt(pointer) + ": " + cause);
    }

    /** For a cause that starts with a field, as in "spec.tasks[0].name: ...". */
    public Failure fault(String cause) {
        String field = cause.substring(0, Math.max(0, cause.indexOf(": ")));
        return fault("/" + field.replace("]", "").replaceAll("[.\\[]", "/"), cause);
    }

    public boolean is(Class<? extends HasMetadata> kind) {
        return json.path("apiVersion").asText().equals(HasMetadata.getApiVersion(kind))
                && json.path("kind").asText().equals(HasMetadata.getKind(kind));
    }

    public String title() {
        return Wire.quote(
                json.path("apiVersion").asText() + " " + json.path("kind").asText());
    }
}

package io.merapi.admission.core.job;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The API server's response to the dry-run creation of a PodTemplate.
 *
 * @param failure why the template's values could not be validated, or null if they were
 */
public record PodTemplateDryRunResult(
        List<FieldError> unknownFields,
        List<FieldError> errors,
        @Nullable String failure) {
    private static final String NAME = "merapi-template-check";
    private static final int MAX_CACHED_LENGTH = 1_000;
    private static final String DECODING_ERROR = "cannot be handled as a PodTemplate: ";
    private static final Pattern UNKNOWN_FIELD = Pattern.compile("unknown field \"([^\"]*+)\"");
    private static final Pattern WRONG_TYPE = Pattern.compile(
            "cannot unmarshal (.{1,200}?) into Go struct field \\w*+\\.(template\\S*+) of type (\\S++)");
    private static final Pattern QUOTED = Pattern.compile("\"([^\"]*+)\"");

    /** An error in the field at this path, which starts with "template". */
    public record FieldError(String path, String message) {

        /**
         * Whether the cluster forbids privileged containers. That is only a warning, because the policy may change.
         */
        boolean isClusterPolicy() {
            return path.endsWith(".privileged") && message.contains("cluster policy");
        }
    }

    /** The object to create in the dry run. */
    public static ObjectNode requestBody(ObjectNode template) {
        ObjectNode object = Json.object().put("apiVersion", "v1").put("kind", "PodTemplate");
        object.putObject("metadata").put("name", NAME);
        return object.set("template", template);
    }

    public static PodTemplateDryRunResult unchecked(String reason) {
        return new PodTemplateDryRunResult(List.of(), List.of(), reason);
    }

    /**
     * Only decoding and validation errors count against the template. A rejection by a ResourceQuota or by a policy for
     * PodTemplates does not.
     */
    public static PodTemplateDryRunResult parseResponse(int status, String body) {
        if (status / 100 == 2) {
            return new PodTemplateDryRunResult(List.of(), List.of(), null);
        }
        JsonNode reply = parse(body);
        String message = reply.path("message").asText(body.isBlank() ? "HTTP " + status : body.strip());
        if (status == 422 && message.startsWith("PodTemplate \"" + NAME + "\" is invalid")) {
            return new PodTemplateDryRunResult(
                    List.of(),
                    reply.path("details")
                            .path("causes")
                            .valueStream()
                            .map(PodTemplateDryRunResult::toFieldError)
                            .toList(),
                    null);
        }
        if (status != 400 || !message.startsWith("PodTemplate") || !message.contains(DECODING_ERROR)) {
            return unchecked(message);
        }
        String cause = message.substring(message.indexOf(DECODING_ERROR) + DECODING_ERROR.length());
        if (!cause.startsWith("strict decoding error")) {
            return new PodTemplateDryRunResult(List.of(), List.of(decodingError(cause)), null);
        }
        List<FieldError> unknown = UNKNOWN_FIELD
                .matcher(cause)
                .results()
                .map(field -> new FieldError(field.group(1), "unknown field" + UnknownFieldHints.hint(field.group(1))))
                .toList();
        return new PodTemplateDryRunResult(unknown, List.of(), cause);
    }

    /** A strict dry run stops at unknown fields. This adds the errors of a second dry run that ignores them. */
    public PodTemplateDryRunResult withLenientResult(PodTemplateDryRunResult lenient) {
        return new PodTemplateDryRunResult(unknownFields, lenient.errors, lenient.failure);
    }

    /** A failure may be transient, and a long result costs more to cache than to request again. */
    public boolean isCacheable() {
        return failure == null && toString().length() <= MAX_CACHED_LENGTH;
    }

    private static FieldError toFieldError(JsonNode cause) {
        String path = WireValues.textOr(cause.path("field").asText(), "template")
                .replaceFirst("^template\\.(labels|annotations)", "template.metadata.$1");
        String message = cause.path("message").asText();
        List<String> values =
                QUOTED.matcher(message).results().map(value -> value.group(1)).toList();
        boolean listsChoices = cause.path("reason").asText().equals("FieldValueNotSupported") && values.size() > 1;
        return new FieldError(
                path,
                listsChoices
                        ? message + Names.didYouMean(values.getFirst(), values.subList(1, values.size()))
                        : message);
    }

    private static FieldError decodingError(String cause) {
        Matcher wrongType = WRONG_TYPE.matcher(cause);
        return wrongType.find()
                ? new FieldError(
                        wrongType.group(2), "must be of type " + wrongType.group(3) + ", not " + wrongType.group(1))
                : new FieldError("template", cause);
    }

    private static JsonNode parse(String body) {
        try {
            return Json.MAPPER.readTree(body);
        } catch (JsonProcessingException e) {
            return Json.object();
        }
    }
}

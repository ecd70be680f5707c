package io.merapi.admission.core.review;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import java.util.Optional;

/**
 * Converts an object's spec to its Java type. Mutating webhooks run before schema validation, so the spec may hold
 * anything.
 */
public final class SpecReader {
    private SpecReader() {}

    /** Empty if the spec does not fit the type. Schema validation reports that later. */
    public static <T> Optional<T> read(JsonNode object, Class<T> type) {
        return read(object, type, new ValidationResult());
    }

    /** Empty, and adds an error, if the spec does not fit the type. An absent spec is read as an empty one. */
    public static <T> Optional<T> read(JsonNode object, Class<T> type, ValidationResult result) {
        try {
            return Optional.of(
                    Json.MAPPER.treeToValue(object.hasNonNull("spec") ? object.get("spec") : Json.object(), type));
        } catch (JsonProcessingException | IllegalArgumentException e) {
            FieldPath field = e instanceof JsonMappingException mapping ? pathOf(mapping) : FieldPath.SPEC;
            JsonNode value = field.valueIn(object);
            // The API server lets an integer of any size through a field of format int32.
            boolean overflows = value.isIntegralNumber() && !value.canConvertToInt();
            result.deny(
                    field,
                    MessageText.describe(value)
                            + (overflows
                                    ? " must be from 0 to " + Integer.MAX_VALUE
                                    : " does not fit the schema; see kubectl explain"));
            return Optional.empty();
        }
    }

    private static FieldPath pathOf(JsonMappingException failure) {
        FieldPath field = FieldPath.SPEC;
        for (JsonMappingException.Reference step : failure.getPath()) {
            field = step.getFieldName() != null
                    ? field.at(step.getFieldName())
                    : field.at(Math.max(0, step.getIndex()));
        }
        return field;
    }
}

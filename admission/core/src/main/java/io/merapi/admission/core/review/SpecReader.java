package io.merapi.admission.core.review;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import java.util.Optional;

/** Reads the typed spec of an object. Defaulting comes before the schema check, so it may be anything. */
public final class SpecReader {
    private SpecReader() {}

    /** Empty when the spec does not fit the type. The schema check will then say what is wrong. */
    public static <T> Optional<T> read(JsonNode object, Class<T> type) {
        return read(object, type, new ValidationResult());
    }

    /** Empty, with a fault, when the spec does not fit the type. An absent spec reads as an empty one. */
    public static <T> Optional<T> read(JsonNode object, Class<T> type, ValidationResult result) {
        try {
            return Optional.of(
                    Json.MAPPER.treeToValue(object.hasNonNull("spec") ? object.get("spec") : Json.object(), type));
        } catch (JsonProcessingException | IllegalArgumentException e) {
            FieldPath fieldPath = e instanceof JsonMappingException mapping ? pathOf(mapping) : FieldPath.SPEC;
            JsonNode value = fieldPath.valueIn(object);
            // The API server lets an integer of any size through a field of format int32.
            boolean overflows = value.isIntegralNumber() && !value.canConvertToInt();
            result.deny(
                    fieldPath,
                    MessageText.describe(value)
                            + (overflows
                                    ? " must be from 0 to " + Integer.MAX_VALUE
                                    : " does not fit the schema; see kubectl explain"));
            return Optional.empty();
        }
    }

    private static FieldPath pathOf(JsonMappingException failure) {
        FieldPath fieldPath = FieldPath.SPEC;
        for (JsonMappingException.Reference step : failure.getPath()) {
            fieldPath = step.getFieldName() != null
                    ? fieldPath.at(step.getFieldName())
                    : fieldPath.at(Math.max(0, step.getIndex()));
        }
        return fieldPath;
    }
}

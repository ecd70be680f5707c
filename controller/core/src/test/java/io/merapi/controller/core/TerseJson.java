package io.merapi.controller.core;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import java.io.UncheckedIOException;

/** Parses objects that tests write as terse JSON: field names need no quotes, and strings take single ones. */
public final class TerseJson {
    private static final ObjectReader TERSE = Json.MAPPER
            .reader()
            .with(JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES)
            .with(JsonReadFeature.ALLOW_SINGLE_QUOTES);

    private TerseJson() {}

    public static ObjectNode json(String terse) {
        try {
            return (ObjectNode) TERSE.readTree(terse);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static <T> T read(Class<T> type, String terse) {
        return Json.MAPPER.convertValue(json(terse), type);
    }
}

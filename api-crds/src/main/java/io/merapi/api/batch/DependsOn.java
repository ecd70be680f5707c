package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The tasks that another task waits for. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record DependsOn(
        @JsonPropertyDescription("Names of the tasks to wait for.")
        List<String> name,

        @JsonPropertyDescription("Wait for any of them, or for all (the default).") @Nullable
        String iteration,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public DependsOn {
        name = WireValues.listOrEmpty(name);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}

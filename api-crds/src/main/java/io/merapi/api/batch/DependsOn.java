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
        @JsonPropertyDescription("The names of the tasks to wait for.")
        List<String> name,

        @JsonPropertyDescription(
                "Whether to wait for all of the named tasks (\"all\", the default) or for one of them (\"any\").")
        @Nullable
        String iteration,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public DependsOn {
        name = WireValues.listOrEmpty(name);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}

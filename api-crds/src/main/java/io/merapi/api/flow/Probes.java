package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The probes of a JobFlow step. They are in Volcano's schema, and are never run. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record Probes(
        @JsonPropertyDescription("Not acted on.") List<HttpGet> httpGetList,
        @JsonPropertyDescription("Not acted on.") List<TcpSocket> tcpSocketList,
        @JsonPropertyDescription("Not acted on.") List<TaskStatus> taskStatusList,
        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public Probes {
        httpGetList = WireValues.listOrEmpty(httpGetList);
        tcpSocketList = WireValues.listOrEmpty(tcpSocketList);
        taskStatusList = WireValues.listOrEmpty(taskStatusList);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record HttpGet(
            @Size(max = 253) @Nullable String taskName,
            @Nullable String path,
            @Min(0) @Max(65535) @Nullable Integer port,
            @Nullable Header httpHeader) {}

    public record Header(
            @Required @Nullable String name,
            @Required @Nullable String value) {}

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record TcpSocket(
            @Size(max = 253) @Nullable String taskName,
            @Required @Min(0) @Max(65535) int port) {}

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record TaskStatus(
            @Size(max = 253) @Nullable String taskName,
            @Size(max = 63) @Nullable String phase) {}
}

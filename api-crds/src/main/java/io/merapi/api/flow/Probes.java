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
        @JsonPropertyDescription("HTTP probes. Merapi never runs them.")
        List<HttpGet> httpGetList,

        @JsonPropertyDescription("TCP probes. Merapi never runs them.")
        List<TcpSocket> tcpSocketList,

        @JsonPropertyDescription("Probes of a task's phase. Merapi never runs them.")
        List<TaskStatus> taskStatusList,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public Probes {
        httpGetList = WireValues.listOrEmpty(httpGetList);
        tcpSocketList = WireValues.listOrEmpty(tcpSocketList);
        taskStatusList = WireValues.listOrEmpty(taskStatusList);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record HttpGet(
            @JsonPropertyDescription("The task that the probe is for.") @Size(max = 253) @Nullable
            String taskName,

            @JsonPropertyDescription("The path of the HTTP request.") @Nullable
            String path,

            @JsonPropertyDescription("The port to connect to.") @Min(0) @Max(65535) @Nullable
            Integer port,

            @JsonPropertyDescription("A header of the HTTP request.") @Nullable
            Header httpHeader) {}

    public record Header(
            @JsonPropertyDescription("The name of the header.") @Required @Nullable
            String name,

            @JsonPropertyDescription("The value of the header.") @Required @Nullable
            String value) {}

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record TcpSocket(
            @JsonPropertyDescription("The task that the probe is for.") @Size(max = 253) @Nullable
            String taskName,

            @JsonPropertyDescription("The port to connect to.") @Required @Min(0) @Max(65535)
            int port) {}

    @JsonInclude(JsonInclude.Include.NON_EMPTY)
    public record TaskStatus(
            @JsonPropertyDescription("The task that the probe is for.") @Size(max = 253) @Nullable
            String taskName,

            @JsonPropertyDescription("The phase that the probe looks for.") @Size(max = 63) @Nullable
            String phase) {}
}

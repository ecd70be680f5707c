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

/** The part of an object's metadata that a template can hold. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record TemplateMetadata(
        @JsonPropertyDescription("Ignored. A job is named after the CronJob and the time at which it was due.")
        @Nullable
        String name,

        @JsonPropertyDescription("Ignored. A job is created in the CronJob's namespace.") @Nullable
        String namespace,

        @JsonPropertyDescription("The labels of each job.") Map<String, String> labels,

        @JsonPropertyDescription("The annotations of each job.")
        Map<String, String> annotations,

        @JsonPropertyDescription("Ignored. Finalizers are not copied to the jobs.")
        List<String> finalizers,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public TemplateMetadata {
        labels = WireValues.mapOrEmpty(labels);
        annotations = WireValues.mapOrEmpty(annotations);
        finalizers = WireValues.listOrEmpty(finalizers);
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}

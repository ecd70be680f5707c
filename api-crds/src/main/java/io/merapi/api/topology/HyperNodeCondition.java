package io.merapi.api.topology;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import org.jspecify.annotations.Nullable;

/** Kubernetes' standard condition, with the limits that fabric8's own class leaves out of a schema. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record HyperNodeCondition(
        @JsonPropertyDescription("The type of the condition.")
        @Required
        @Size(max = 316)
        @Pattern(
                "^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$")
        @Nullable
        String type,

        @JsonPropertyDescription("Whether the condition holds.")
        @SchemaFrom(type = ConditionStatus.class)
        @Required
        @Nullable
        String status,

        @JsonPropertyDescription("Why the condition has this status, as one word.")
        @Required
        @Size(min = 1, max = 1024)
        @Pattern("^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$")
        @Nullable
        String reason,

        @JsonPropertyDescription("Why the condition has this status, as a sentence.")
        @Required
        @Size(max = 32768)
        @Nullable
        String message,

        @JsonPropertyDescription("When the status last changed.") @Required @Nullable
        String lastTransitionTime,

        @JsonPropertyDescription("The metadata.generation for which the condition was set.") @Min(0) @Nullable
        Long observedGeneration) {

    enum ConditionStatus {
        True,
        False,
        Unknown
    }
}

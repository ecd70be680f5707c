package io.merapi.api.flow;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One job of a flow. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record FlowStep(
        @JsonPropertyDescription(
                "The name of the step. The step runs the JobTemplate of this name, from the flow's namespace.")
        @Required
        @Size(min = 1)
        @Nullable
        String name,

        @JsonPropertyDescription("What must happen before the step's job is created.") @Nullable
        StepDependencies dependsOn,

        @JsonPropertyDescription("Changes to the JobTemplate that apply only to this step.") @Nullable
        StepPatch patch,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public FlowStep {

        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    public String nameOrEmpty() {
        return WireValues.textOr(name, "");
    }

    public List<String> targets() {
        return dependsOn == null ? List.of() : dependsOn.targets();
    }

    public String jobName(String flow) {
        return flow + "-" + nameOrEmpty();
    }

    /** The spec of the step's job, given its template's. */
    public ObjectNode jobSpec(JsonNode template) {
        ObjectNode spec = template instanceof ObjectNode fields ? fields.deepCopy() : Json.object();
        return patch == null ? spec : patch.applyTo(spec);
    }
}

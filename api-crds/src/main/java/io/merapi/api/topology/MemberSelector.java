package io.merapi.api.topology;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One of three ways to pick children. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@ValidationRule(
        value = "has(self.exactMatch) || has(self.regexMatch) || has(self.labelMatch)",
        message = "Either ExactMatch or RegexMatch or LabelMatch must be specified")
@ValidationRule(
        value = "(has(self.exactMatch) ? 1 : 0) + (has(self.regexMatch) ? 1 : 0) + (has(self.labelMatch) ? 1 : 0) <= 1",
        message = "Only one of ExactMatch, RegexMatch, or LabelMatch can be specified")
public record MemberSelector(
        @JsonPropertyDescription("Selects one member by its name.") @Nullable
        Exact exactMatch,

        @JsonPropertyDescription("Selects members by a pattern in their names.") @Nullable
        Regex regexMatch,

        @JsonPropertyDescription("Selects nodes by their labels. An empty selector selects no node.") @Nullable
        LabelSelector labelMatch,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public MemberSelector {
        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    public record Exact(
            @JsonPropertyDescription("The whole name of the node or HyperNode. That object need not exist yet.")
            @Required
            @Size(min = 1, max = 253)
            @Pattern("^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$")
            String name) {
        public Exact {
            name = WireValues.textOr(name, "");
        }
    }

    public record Regex(
            @JsonPropertyDescription(
                    "A regular expression in RE2 syntax. It may match any part of a name, so node-1 also selects"
                            + " node-10.")
            @Required
            @Size(min = 1)
            String pattern) {
        public Regex {
            pattern = WireValues.textOr(pattern, "");
        }
    }
}

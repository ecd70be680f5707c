package io.merapi.api.topology;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.crd.generator.annotation.SchemaFrom;
import io.fabric8.generator.annotation.Required;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Some of the children of a HyperNode. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record HyperNodeMember(
        @JsonPropertyDescription("Whether the selector selects nodes or other HyperNodes.")
        @SchemaFrom(type = MemberType.class)
        @Required
        @Nullable
        String type,

        @JsonPropertyDescription("Selects the members. Give exactly one of exactMatch, regexMatch and labelMatch.")
        @Nullable
        MemberSelector selector,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public HyperNodeMember {
        otherFields = WireValues.mapOrEmpty(otherFields);
    }

    public static HyperNodeMember named(MemberType type, String name) {
        return new HyperNodeMember(
                type.wire(), new MemberSelector(new MemberSelector.Exact(name), null, null, Map.of()), Map.of());
    }

    public boolean is(MemberType wanted) {
        return wanted.wire().equals(type);
    }
}

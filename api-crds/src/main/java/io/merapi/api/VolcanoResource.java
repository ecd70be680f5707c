package io.merapi.api;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.CustomResource;
import java.util.LinkedHashMap;
import java.util.Map;

/** The base class of Volcano's custom resources. It preserves unknown top-level fields. */
public abstract class VolcanoResource<S, T> extends CustomResource<S, T> {
    private final Map<String, JsonNode> otherFields = new LinkedHashMap<>();

    @JsonAnyGetter
    public Map<String, JsonNode> otherFields() {
        return otherFields;
    }

    @JsonAnySetter
    public void setOtherField(String name, JsonNode value) {
        otherFields.put(name, value);
    }
}

package io.merapi.api;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.CustomResource;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The base class of Volcano's custom resources. It preserves unknown top-level fields.
 *
 * <p>With fabric8, a custom class either throws on an unknown field or drops it in an update
 * (https://github.com/fabric8io/kubernetes-client/issues/4502). The {@code otherFields} of these types can go when
 * fabric8 keeps unknown fields in custom classes, as it does in its own.
 */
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

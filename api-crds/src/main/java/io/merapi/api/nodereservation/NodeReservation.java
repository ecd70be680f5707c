package io.merapi.api.nodereservation;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import org.jspecify.annotations.Nullable;

/** Sets nodes aside for a time: for maintenance, or for some queues. */
@Group("merapi.io")
@Version("v1alpha1")
public final class NodeReservation extends CustomResource<NodeReservationSpec, NodeReservationStatus> {
    private @Nullable String decodeError;

    /** A watch skips an object that cannot be decoded, and nobody would learn that it has no effect. */
    @JsonSetter("spec")
    void decodeSpec(JsonNode json) {
        try {
            setSpec(Json.MAPPER.treeToValue(json, NodeReservationSpec.class));
        } catch (JsonProcessingException e) {
            decodeError = WireValues.truncate(String.valueOf(e.getOriginalMessage()), 200);
        }
    }

    /** Why the spec could not be decoded, or null. */
    @Nullable
    String decodeError() {
        return decodeError;
    }
}

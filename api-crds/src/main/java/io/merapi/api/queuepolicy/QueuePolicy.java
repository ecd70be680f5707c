package io.merapi.api.queuepolicy;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Plural;
import io.fabric8.kubernetes.model.annotation.Version;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import org.jspecify.annotations.Nullable;

/** The rules for the queue of the same name, and for the queues below it. */
@Group("merapi.io")
@Version("v1alpha1")
@Plural("queuepolicies")
public final class QueuePolicy extends CustomResource<QueuePolicySpec, Void> {
    private @Nullable String decodeError;

    /**
     * A watch skips an object that cannot be decoded, which would leave the queue open to all. So a spec that does not
     * fit its class is recorded as an error instead.
     */
    @JsonSetter("spec")
    void decodeSpec(JsonNode json) {
        try {
            setSpec(Json.MAPPER.treeToValue(json, QueuePolicySpec.class));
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

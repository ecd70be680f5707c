package io.merapi.api.batch;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A PVC that all of a job's pods mount. */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record JobVolume(
        @JsonPropertyDescription("The path at which the containers see the volume.")
        @Required
        @Size(min = 1)
        @Pattern("^[^:]+$")
        @Nullable
        String mountPath,

        @JsonPropertyDescription(
                "The name of an existing PersistentVolumeClaim. If volumeClaim is given, the controller"
                        + " writes the new claim's name here.")
        @Size(max = 253)
        @Nullable
        String volumeClaimName,

        @JsonPropertyDescription(
                "The spec of a PersistentVolumeClaim to create. The claim is deleted with the job. For its"
                        + " fields, run kubectl explain pvc.spec.")
        @Nullable
        PersistentVolumeClaimSpec volumeClaim,

        @JsonAnyGetter @JsonAnySetter Map<String, JsonNode> otherFields) {

    public JobVolume {
        otherFields = WireValues.mapOrEmpty(otherFields);
    }
}

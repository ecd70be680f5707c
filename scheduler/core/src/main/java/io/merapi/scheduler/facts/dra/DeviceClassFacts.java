package io.merapi.scheduler.facts.dra;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClassSpec;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import java.util.List;

/**
 * A DeviceClass. Its configuration is for the driver, and only passed on.
 *
 * @param extendedResource the resource by which pods may ask for its devices without a claim, or empty
 */
public record DeviceClassFacts(ObjectRef ref, List<String> selectors, List<JsonNode> config, String extendedResource)
        implements DraFacts {
    public static DeviceClassFacts of(DeviceClass deviceClass) {
        DeviceClassSpec spec = requireNonNullElse(deviceClass.getSpec(), new DeviceClassSpec());
        return new DeviceClassFacts(
                ObjectRef.of(deviceClass.getMetadata()),
                DeviceRequestFacts.expressions(spec.getSelectors()),
                WireValues.listOrEmpty(spec.getConfig()).stream()
                        .<JsonNode>map(Json.MAPPER::valueToTree)
                        .toList(),
                WireValues.textOr(spec.getExtendedResourceName(), ""));
    }
}

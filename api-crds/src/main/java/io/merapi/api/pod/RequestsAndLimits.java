package io.merapi.api.pod;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The {@code resources} field of a container or a pod, without its DRA claims. */
public record RequestsAndLimits(Map<String, Quantity> requests, Map<String, Quantity> limits) {
    public static final RequestsAndLimits NONE = new RequestsAndLimits(Map.of(), Map.of());

    static RequestsAndLimits of(@Nullable ResourceRequirements resources) {
        return resources == null
                ? NONE
                : new RequestsAndLimits(
                        NullToEmpty.map(resources.getRequests()), NullToEmpty.map(resources.getLimits()));
    }
}

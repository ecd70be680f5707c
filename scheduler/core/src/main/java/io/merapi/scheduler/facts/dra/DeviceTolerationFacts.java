package io.merapi.scheduler.facts.dra;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceToleration;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import org.jspecify.annotations.Nullable;

/**
 * One toleration of a device request. An empty key or effect matches any.
 *
 * @param seconds how long a pod may stay on a device with a NoExecute taint, which kube-controller-manager enforces
 */
public record DeviceTolerationFacts(
        String key,
        String operator,
        String value,
        String effect,
        @Nullable Long seconds) {
    static DeviceTolerationFacts of(DeviceToleration toleration) {
        return new DeviceTolerationFacts(
                WireValues.textOr(toleration.getKey(), ""),
                WireValues.textOr(toleration.getOperator(), "Equal"),
                WireValues.textOr(toleration.getValue(), ""),
                WireValues.textOr(toleration.getEffect(), ""),
                toleration.getTolerationSeconds());
    }

    public boolean tolerates(DeviceTaintFacts taint) {
        return (key.isEmpty() || key.equals(taint.key()))
                && (effect.isEmpty() || effect.equals(taint.effect()))
                && (operator.equals("Exists") || (operator.equals("Equal") && value.equals(taint.value())));
    }

    public ObjectNode toJson() {
        ObjectNode json = Json.object()
                .put("key", key)
                .put("operator", operator)
                .put("value", value)
                .put("effect", effect);
        json.properties().removeIf(field -> field.getValue().asText().isEmpty());
        return seconds == null ? json : json.put("tolerationSeconds", seconds);
    }
}

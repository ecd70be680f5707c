package io.merapi.api;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The spec fields that are accepted and stored, but that no service acts on. Remove an entry when it is implemented.
 */
public enum UnimplementedFields {
    JOB(List.of("topologyPolicy")),
    QUEUE(List.of("extendClusters", "type"));

    /** Values that request the default behaviour, and so need no warning. */
    private static final Map<String, String> NO_OP_VALUES = Map.of("topologyPolicy", "none");

    @SuppressWarnings("ImmutableEnumChecker") // Made by List.of.
    private final List<String> names;

    UnimplementedFields(List<String> names) {
        this.names = names;
    }

    /** Returns one warning that lists all such fields that the object sets, in its spec or its tasks. */
    public Optional<String> warning(JsonNode object) {
        var places = new ArrayList<>(List.of(object.path("spec")));
        object.path("spec").path("tasks").forEach(places::add);
        List<String> used = names.stream()
                .filter(name -> places.stream().anyMatch(place -> isSet(name, place.path(name))))
                .toList();
        return used.isEmpty()
                ? Optional.empty()
                : Optional.of("accepted, but not carried out in this version: " + String.join(", ", used));
    }

    private static boolean isSet(String name, JsonNode value) {
        if (value.isTextual()) {
            return !value.asText().isEmpty() && !value.asText().equals(NO_OP_VALUES.get(name));
        }
        return value.isNumber() || value.booleanValue() || !value.isEmpty();
    }
}

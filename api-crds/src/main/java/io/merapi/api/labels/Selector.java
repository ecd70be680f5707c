package io.merapi.api.labels;

import io.fabric8.kubernetes.api.model.LabelSelector;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A label selector. One without requirements matches everything. */
public record Selector(List<Requirement> requirements) {
    public static final Selector EVERYTHING = new Selector(List.of());
    public static final Selector NOTHING = new Selector(List.of(new Requirement("", "In", List.of())));

    /** An absent selector matches nothing. */
    public static Selector of(@Nullable LabelSelector selector) {
        if (selector == null) {
            return NOTHING;
        }
        return new Selector(Stream.concat(
                        new TreeMap<>(WireValues.mapOrEmpty(selector.getMatchLabels()))
                                .entrySet().stream()
                                        .map(label -> new Requirement(
                                                label.getKey(),
                                                "In",
                                                List.of(WireValues.textOr(label.getValue(), "")))),
                        WireValues.listOrEmpty(selector.getMatchExpressions()).stream()
                                .map(requirement -> new Requirement(
                                        WireValues.textOr(requirement.getKey(), ""),
                                        WireValues.textOr(requirement.getOperator(), ""),
                                        WireValues.listOrEmpty(requirement.getValues()))))
                .distinct()
                .toList());
    }

    public boolean isEmpty() {
        return requirements.isEmpty();
    }

    public boolean matches(Map<String, String> labels) {
        return matches(labels::get);
    }

    public boolean matches(Function<String, @Nullable String> labels) {
        for (Requirement requirement : requirements) {
            if (!requirement.accepts(labels.apply(requirement.key()))) {
                return false;
            }
        }
        return true;
    }

    @Override
    public String toString() {
        return isEmpty()
                ? "any labels"
                : equals(NOTHING)
                        ? "no labels"
                        : requirements.stream().map(Requirement::toString).collect(Collectors.joining(", "));
    }
}

package io.merapi.scheduler.facts;

import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.merapi.api.Wire;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One test of a node's labels. */
public record Requirement(String key, String operator, List<String> values) {
    static List<Requirement> of(@Nullable NodeSelectorTerm term) {
        if (term == null) {
            return List.of();
        }
        return Stream.concat(
                        Wire.list(term.getMatchExpressions()).stream()
                                .map(label -> of(Wire.text(label.getKey(), ""), label)),
                        Wire.list(term.getMatchFields()).stream().map(field -> of(NodeFacts.NAME_LABEL, field)))
                .toList();
    }

    private static Requirement of(String key, NodeSelectorRequirement requirement) {
        return new Requirement(key, Wire.text(requirement.getOperator(), ""), Wire.list(requirement.getValues()));
    }

    /** As in Kubernetes, a term that requires nothing matches nothing. */
    public static boolean allMatch(List<Requirement> term, Map<String, String> labels) {
        return !term.isEmpty() && term.stream().allMatch(requirement -> requirement.matches(labels));
    }

    public boolean matches(Map<String, String> labels) {
        String value = labels.get(key);
        return switch (operator) {
            case "In" -> value != null && values.contains(value);
            case "NotIn" -> value == null || !values.contains(value);
            case "Exists" -> value != null;
            case "DoesNotExist" -> value == null;
            case "Gt" -> compare(value) > 0;
            case "Lt" -> compare(value) < 0;
            default -> false;
        };
    }

    /** Whether the outcome depends on values that it does not list. */
    public boolean isNumeric() {
        return operator.equals("Gt") || operator.equals("Lt");
    }

    private int compare(@Nullable String value) {
        try {
            return value == null || values.size() != 1
                    ? 0
                    : Long.compare(Long.parseLong(value), Long.parseLong(values.getFirst()));
        } catch (NumberFormatException e) {
            return 0;
        }
    }

    @Override
    public String toString() {
        if (operator.equals("In") && values.size() == 1) {
            return key + "=" + values.getFirst();
        }
        return key + " " + operator + (values.isEmpty() ? "" : " (" + String.join(", ", values) + ")");
    }
}

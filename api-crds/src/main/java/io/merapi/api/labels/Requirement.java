package io.merapi.api.labels;

import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One requirement of a label selector or a node selector term. */
public record Requirement(String key, String operator, List<String> values) {
    /** The pseudo-label that holds a node's name, for matchFields. No real label can have this key. */
    public static final String NODE_NAME = "node name";

    public static List<Requirement> of(@Nullable NodeSelectorTerm term) {
        if (term == null) {
            return List.of();
        }
        return Stream.concat(
                        WireValues.listOrEmpty(term.getMatchExpressions()).stream()
                                .map(label -> of(WireValues.textOr(label.getKey(), ""), label)),
                        WireValues.listOrEmpty(term.getMatchFields()).stream().map(field -> of(NODE_NAME, field)))
                .toList();
    }

    private static Requirement of(String key, NodeSelectorRequirement requirement) {
        return new Requirement(
                key, WireValues.textOr(requirement.getOperator(), ""), WireValues.listOrEmpty(requirement.getValues()));
    }

    /** As in Kubernetes, a term that requires nothing matches nothing. */
    public static boolean allMatch(List<Requirement> term, Map<String, String> labels) {
        return !term.isEmpty() && term.stream().allMatch(requirement -> requirement.matches(labels));
    }

    public boolean matches(Map<String, String> labels) {
        return accepts(labels.get(key));
    }

    /** Null stands for a label that is not there. */
    boolean accepts(@Nullable String value) {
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

    /** Whether the operator compares numbers, so that it can match values that it does not list. */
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

package io.merapi.scheduler.facts.pod;

import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Requirement;
import io.merapi.api.labels.Selector;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Selects pods by namespace and labels. A pod must match every clause. */
public record PodSelector(List<Clause> clauses) {
    /**
     * A pod matches if it has the {@code labels}, and its namespace is among the {@code namespaces} or has the {@code
     * namespaceLabels}.
     */
    public record Clause(List<String> namespaces, Selector namespaceLabels, Selector labels) {
        static Clause of(PodAffinityTerm term, String ownNamespace) {
            List<String> named = WireValues.listOrEmpty(term.getNamespaces());
            return new Clause(
                    named.isEmpty() && term.getNamespaceSelector() == null ? List.of(ownNamespace) : named,
                    Selector.of(term.getNamespaceSelector()),
                    Selector.of(term.getLabelSelector()));
        }
    }

    static PodSelector in(String namespace, Selector labels) {
        return new PodSelector(List.of(new Clause(List.of(namespace), Selector.NOTHING, labels)));
    }

    /** The only namespaces in which a pod can match, or null if that depends on the namespaces' labels. */
    public @Nullable List<String> namespaces() {
        return clauses.stream()
                .filter(clause -> clause.namespaceLabels().equals(Selector.NOTHING))
                .findFirst()
                .map(Clause::namespaces)
                .orElse(null);
    }

    /**
     * A label value that every matching pod must have, for use as an index key, or null if there is none. Of several it
     * returns the longest value, which is the most likely to be rare.
     */
    public @Nullable Requirement requiredLabel() {
        return clauses.stream()
                .flatMap(clause -> clause.labels().requirements().stream())
                .filter(requirement -> requirement.operator().equals("In")
                        && requirement.values().size() == 1)
                .max(Comparator.comparingInt(
                        requirement -> requirement.values().getFirst().length()))
                .orElse(null);
    }

    public boolean matches(String namespace, Map<String, String> namespaceLabels, PackedLabels labels) {
        return clauses.stream()
                .allMatch(clause -> (clause.namespaces().contains(namespace)
                                || clause.namespaceLabels().matches(namespaceLabels))
                        && labels.match(clause.labels()));
    }

    @Override
    public String toString() {
        return clauses.stream()
                .map(clause -> clause.labels().toString())
                .distinct()
                .collect(Collectors.joining(", "));
    }
}

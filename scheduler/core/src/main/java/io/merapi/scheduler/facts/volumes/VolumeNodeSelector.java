package io.merapi.scheduler.facts.volumes;

import io.fabric8.kubernetes.api.model.TopologySelectorTerm;
import io.fabric8.kubernetes.api.model.VolumeNodeAffinity;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Requirement;
import io.merapi.api.labels.Selector;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The nodes that can use a volume, a storage class or a storage capacity: those that match any of the terms. */
public record VolumeNodeSelector(List<Selector> terms) {
    static final VolumeNodeSelector EVERYWHERE = new VolumeNodeSelector(List.of(Selector.EVERYTHING));

    /** Kubernetes checks a volume's node affinity against labels only, so {@code matchFields} always pass. */
    static VolumeNodeSelector of(@Nullable VolumeNodeAffinity affinity) {
        if (affinity == null || affinity.getRequired() == null) {
            return EVERYWHERE;
        }
        return new VolumeNodeSelector(WireValues.listOrEmpty(
                        affinity.getRequired().getNodeSelectorTerms())
                .stream()
                .map(Requirement::of)
                .filter(term -> !term.isEmpty())
                .map(term -> new Selector(term.stream()
                        .filter(requirement -> !requirement.key().equals(Requirement.NODE_NAME))
                        .toList()))
                .toList());
    }

    static VolumeNodeSelector of(List<TopologySelectorTerm> allowed) {
        if (allowed.isEmpty()) {
            return EVERYWHERE;
        }
        return new VolumeNodeSelector(allowed.stream()
                .map(term -> new Selector(WireValues.listOrEmpty(term.getMatchLabelExpressions()).stream()
                        .map(requirement -> new Requirement(
                                WireValues.textOr(requirement.getKey(), ""),
                                "In",
                                WireValues.listOrEmpty(requirement.getValues())))
                        .toList()))
                .filter(term -> !term.isEmpty())
                .toList());
    }

    public boolean matches(Map<String, String> nodeLabels) {
        for (Selector term : terms) {
            if (term.matches(nodeLabels)) {
                return true;
            }
        }
        return false;
    }

    boolean usesKey(String key) {
        return terms.stream()
                .flatMap(term -> term.requirements().stream())
                .anyMatch(requirement -> requirement.key().equals(key));
    }

    VolumeNodeSelector withKeyRenamed(String key, String other) {
        return new VolumeNodeSelector(terms.stream()
                .map(term -> new Selector(term.requirements().stream()
                        .map(requirement -> requirement.key().equals(key)
                                ? new Requirement(other, requirement.operator(), requirement.values())
                                : requirement)
                        .toList()))
                .toList());
    }

    VolumeNodeSelector and(Requirement requirement) {
        return new VolumeNodeSelector(terms.stream()
                .map(term -> new Selector(Stream.concat(term.requirements().stream(), Stream.of(requirement))
                        .toList()))
                .toList());
    }
}

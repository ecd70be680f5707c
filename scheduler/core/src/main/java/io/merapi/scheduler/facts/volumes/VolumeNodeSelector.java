package io.merapi.scheduler.facts.volumes;

import io.fabric8.kubernetes.api.model.TopologySelectorTerm;
import io.fabric8.kubernetes.api.model.VolumeNodeAffinity;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Requirement;
import io.merapi.api.labels.Selector;
import io.merapi.scheduler.facts.NodeFacts;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The nodes that match one of the terms. */
public record VolumeNodeSelector(List<Selector> terms) {
    static final VolumeNodeSelector EVERYWHERE = new VolumeNodeSelector(List.of(Selector.EVERYTHING));

    /** Kubernetes tests a volume's affinity against labels alone, and so takes every test of a field as passed. */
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
                        .filter(test -> !test.key().equals(Requirement.NODE_NAME))
                        .toList()))
                .toList());
    }

    static VolumeNodeSelector of(List<TopologySelectorTerm> allowed) {
        if (allowed.isEmpty()) {
            return EVERYWHERE;
        }
        return new VolumeNodeSelector(allowed.stream()
                .map(term -> new Selector(WireValues.listOrEmpty(term.getMatchLabelExpressions()).stream()
                        .map(test -> new Requirement(
                                WireValues.textOr(test.getKey(), ""), "In", WireValues.listOrEmpty(test.getValues())))
                        .toList()))
                .filter(term -> !term.isEmpty())
                .toList());
    }

    public boolean matches(NodeFacts node) {
        for (Selector term : terms) {
            if (term.matches(node.labels())) {
                return true;
            }
        }
        return false;
    }

    boolean usesKey(String key) {
        return terms.stream()
                .flatMap(term -> term.requirements().stream())
                .anyMatch(test -> test.key().equals(key));
    }

    VolumeNodeSelector withKeyRenamed(String key, String other) {
        return new VolumeNodeSelector(terms.stream()
                .map(term -> new Selector(term.requirements().stream()
                        .map(test ->
                                test.key().equals(key) ? new Requirement(other, test.operator(), test.values()) : test)
                        .toList()))
                .toList());
    }

    VolumeNodeSelector and(Requirement test) {
        return new VolumeNodeSelector(terms.stream()
                .map(term -> new Selector(Stream.concat(term.requirements().stream(), Stream.of(test))
                        .toList()))
                .toList());
    }
}

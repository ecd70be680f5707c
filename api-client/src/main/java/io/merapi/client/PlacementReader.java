package io.merapi.client;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.PodAffinity;
import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.fabric8.kubernetes.api.model.PodAntiAffinity;
import io.fabric8.kubernetes.api.model.PreferredSchedulingTerm;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The part of {@link PodReader} for the rules on where a pod may go. */
final class PlacementReader {
    private PlacementReader() {}

    static Affinity affinity(Protobuf in) throws IOException {
        var affinity = new Affinity();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> affinity.setNodeAffinity(nodeAffinity(in.message()));
                case 2 -> affinity.setPodAffinity(new PodAffinity(List.of(), requiredPodTerms(in.message())));
                case 3 -> affinity.setPodAntiAffinity(new PodAntiAffinity(List.of(), requiredPodTerms(in.message())));
                default -> {}
            }
        }
        return affinity;
    }

    private static NodeAffinity nodeAffinity(Protobuf in) throws IOException {
        var affinity = new NodeAffinity();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> affinity.setRequiredDuringSchedulingIgnoredDuringExecution(selector(in.message()));
                case 2 ->
                    affinity.getPreferredDuringSchedulingIgnoredDuringExecution()
                            .add(preference(in.message()));
                default -> {}
            }
        }
        return affinity;
    }

    private static NodeSelector selector(Protobuf in) throws IOException {
        var selector = new NodeSelector();
        while (in.seek(1)) {
            selector.getNodeSelectorTerms().add(nodeTerm(in.message()));
        }
        return selector;
    }

    private static PreferredSchedulingTerm preference(Protobuf in) throws IOException {
        int weight = in.seek(1) ? (int) in.number() : 0;
        return new PreferredSchedulingTerm(nodeTerm(in.message(2)), weight);
    }

    private static NodeSelectorTerm nodeTerm(Protobuf in) throws IOException {
        var term = new NodeSelectorTerm();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> term.getMatchExpressions().add(requirement(in.message()));
                case 2 -> term.getMatchFields().add(requirement(in.message()));
                default -> {}
            }
        }
        return term;
    }

    private static NodeSelectorRequirement requirement(Protobuf in) throws IOException {
        var requirement = new NodeSelectorRequirement(in.text(1), in.text(2), new ArrayList<>());
        while (in.seek(3)) {
            requirement.getValues().add(in.exactText());
        }
        return requirement;
    }

    private static List<PodAffinityTerm> requiredPodTerms(Protobuf in) throws IOException {
        var terms = new ArrayList<PodAffinityTerm>();
        while (in.seek(1)) {
            var term = new PodAffinityTerm();
            term.setTopologyKey(in.message().text(3));
            terms.add(term);
        }
        return terms;
    }

    static Toleration toleration(Protobuf in) throws IOException {
        var toleration = new Toleration();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> toleration.setKey(in.text());
                case 2 -> toleration.setOperator(in.text());
                case 3 -> toleration.setValue(in.text());
                case 4 -> toleration.setEffect(in.text());
                default -> {}
            }
        }
        return toleration;
    }

    static TopologySpreadConstraint spread(Protobuf in) throws IOException {
        var spread = new TopologySpreadConstraint();
        spread.setWhenUnsatisfiable(in.text(3));
        return spread;
    }
}

package io.merapi.client.protobuf;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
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
import io.fabric8.kubernetes.api.model.WeightedPodAffinityTerm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;

/**
 * Decodes a pod's affinity, tolerations and topology spread constraints from protobuf. They become fabric8's types, so
 * every one of their fields must be decoded.
 */
final class PodAffinityDecoder {
    private PodAffinityDecoder() {}

    static Affinity affinity(ProtobufReader in) throws IOException {
        var affinity = new Affinity();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> affinity.setNodeAffinity(nodeAffinity(in.message()));
                case 2 -> affinity.setPodAffinity(podTerms(in.message(), PodAffinity::new));
                case 3 -> affinity.setPodAntiAffinity(podTerms(in.message(), PodAntiAffinity::new));
                default -> {}
            }
        }
        return affinity;
    }

    private static NodeAffinity nodeAffinity(ProtobufReader in) throws IOException {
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

    private static NodeSelector selector(ProtobufReader in) throws IOException {
        var selector = new NodeSelector();
        while (in.seek(1)) {
            selector.getNodeSelectorTerms().add(nodeTerm(in.message()));
        }
        return selector;
    }

    private static PreferredSchedulingTerm preference(ProtobufReader in) throws IOException {
        int weight = in.seek(1) ? (int) in.varint() : 0;
        return new PreferredSchedulingTerm(nodeTerm(in.message(2)), weight);
    }

    private static NodeSelectorTerm nodeTerm(ProtobufReader in) throws IOException {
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

    private static NodeSelectorRequirement requirement(ProtobufReader in) throws IOException {
        return new NodeSelectorRequirement(in.string(1), in.string(2), in.strings(3));
    }

    private static <T> T podTerms(
            ProtobufReader in, BiFunction<List<WeightedPodAffinityTerm>, List<PodAffinityTerm>, T> rule)
            throws IOException {
        var required = new ArrayList<PodAffinityTerm>();
        var preferred = new ArrayList<WeightedPodAffinityTerm>();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> required.add(podTerm(in.message()));
                case 2 -> preferred.add(weightedPodTerm(in.message()));
                default -> {}
            }
        }
        return rule.apply(preferred, required);
    }

    private static WeightedPodAffinityTerm weightedPodTerm(ProtobufReader in) throws IOException {
        int weight = in.seek(1) ? (int) in.varint() : 0;
        return new WeightedPodAffinityTerm(podTerm(in.message(2)), weight);
    }

    private static PodAffinityTerm podTerm(ProtobufReader in) throws IOException {
        var term = new PodAffinityTerm();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> term.setLabelSelector(labelSelector(in.message()));
                case 2 -> term.getNamespaces().add(in.string());
                case 3 -> term.setTopologyKey(in.stringOrNull());
                case 4 -> term.setNamespaceSelector(labelSelector(in.message()));
                case 5 -> term.getMatchLabelKeys().add(in.string());
                case 6 -> term.getMismatchLabelKeys().add(in.string());
                default -> {}
            }
        }
        return term;
    }

    private static LabelSelector labelSelector(ProtobufReader in) throws IOException {
        var selector = new LabelSelector();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> in.putStringEntry(selector.getMatchLabels());
                case 2 -> selector.getMatchExpressions().add(labelRequirement(in.message()));
                default -> {}
            }
        }
        return selector;
    }

    private static LabelSelectorRequirement labelRequirement(ProtobufReader in) throws IOException {
        return new LabelSelectorRequirement(in.string(1), in.string(2), in.strings(3));
    }

    static Toleration toleration(ProtobufReader in) throws IOException {
        var toleration = new Toleration();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> toleration.setKey(in.stringOrNull());
                case 2 -> toleration.setOperator(in.stringOrNull());
                case 3 -> toleration.setValue(in.stringOrNull());
                case 4 -> toleration.setEffect(in.stringOrNull());
                case 5 -> toleration.setTolerationSeconds(in.varint());
                default -> {}
            }
        }
        return toleration;
    }

    static TopologySpreadConstraint spread(ProtobufReader in) throws IOException {
        var spread = new TopologySpreadConstraint();
        while (in.next()) {
            switch (in.field()) {
                case 1 -> spread.setMaxSkew((int) in.varint());
                case 2 -> spread.setTopologyKey(in.stringOrNull());
                case 3 -> spread.setWhenUnsatisfiable(in.stringOrNull());
                case 4 -> spread.setLabelSelector(labelSelector(in.message()));
                case 5 -> spread.setMinDomains((int) in.varint());
                case 6 -> spread.setNodeAffinityPolicy(in.stringOrNull());
                case 7 -> spread.setNodeTaintsPolicy(in.stringOrNull());
                case 8 -> spread.getMatchLabelKeys().add(in.string());
                default -> {}
            }
        }
        return spread;
    }
}

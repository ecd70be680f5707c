package io.merapi.scheduler.facts.podgroup;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Selector;
import io.merapi.api.scheduling.NetworkTopology;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.scheduler.facts.parsing.AnnotationParser;
import io.merapi.scheduler.facts.pod.PackedLabels;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a gang's pods must stand to each other.
 *
 * @param tierLimit how far apart in the network they may be, if that matters
 */
public record GangTopology(
        boolean singleNode,
        @Nullable NetworkTierLimit tierLimit,
        List<SubGroupPolicyFacts> subGroupPolicies,
        TaskTopology taskTopology) {
    public static final GangTopology NONE =
            new GangTopology(false, null, List.of(), new TaskTopology(List.of(), List.of(), List.of()));

    /** A hard span is limited by a tier, or else by a tier's name. A soft one is as narrow as there is room for. */
    public record NetworkTierLimit(boolean hard, @Nullable Long tier, String tierName) {
        static @Nullable NetworkTierLimit of(@Nullable NetworkTopology topology) {
            if (topology == null) {
                return null;
            }
            String name = WireValues.textOr(topology.highestTierName(), "");
            return new NetworkTierLimit(
                    !"soft".equals(topology.mode()) && (topology.highestTierAllowed() != null || !name.isEmpty()),
                    topology.highestTierAllowed(),
                    name);
        }

        @Override
        public String toString() {
            return "one HyperNode of tier " + (tier != null ? tier : "\"" + tierName + "\"") + " or lower";
        }
    }

    /** A sub-group policy: the pods that match, and agree on the keys, start {@code size} at a time. */
    public record SubGroupPolicyFacts(
            String name,
            Selector selector,
            List<String> matchLabelKeys,
            int size,
            int minSubGroups,
            @Nullable NetworkTierLimit tierLimit) {}

    /** The pods that agree on the keys of the division at this position. */
    public record SubGroupKey(int policyIndex, List<String> labelValues) {}

    /** Sets of roles that prefer to share nodes, or not to. A set of one speaks of that role's own pods. */
    public record TaskTopology(List<List<String>> affinity, List<List<String>> antiAffinity, List<String> order) {}

    public static GangTopology of(ObjectMeta group, PodGroupSpec spec) {
        Map<String, String> annotations = WireValues.mapOrEmpty(group.getAnnotations());
        var gangTopology = new GangTopology(
                AnnotationParser.isTrue(annotations.get(Keys.SINGLE_NODE)),
                NetworkTierLimit.of(spec.networkTopology()),
                spec.subGroupPolicy().stream()
                        .map(framework -> new SubGroupPolicyFacts(
                                WireValues.textOr(framework.name(), ""),
                                framework.labelSelector() == null
                                                && !framework.matchLabelKeys().isEmpty()
                                        ? Selector.EVERYTHING
                                        : Selector.of(framework.labelSelector()),
                                framework.matchLabelKeys(),
                                Math.max(1, requireNonNullElse(framework.subGroupSize(), 1)),
                                requireNonNullElse(framework.minSubGroups(), 0),
                                NetworkTierLimit.of(framework.networkTopology())))
                        .toList(),
                new TaskTopology(
                        sets(annotations.get(Keys.TASK_TOPOLOGY_AFFINITY)),
                        sets(annotations.get(Keys.TASK_TOPOLOGY_ANTI_AFFINITY)),
                        WireValues.splitList(annotations.getOrDefault(Keys.TASK_TOPOLOGY_ORDER, ""), ",")));
        return gangTopology.equals(NONE) ? NONE : gangTopology;
    }

    private static List<List<String>> sets(@Nullable String text) {
        return text == null
                ? List.of()
                : WireValues.splitList(text, ";").stream()
                        .map(set -> WireValues.splitList(set, ","))
                        .toList();
    }

    public boolean isNone() {
        return equals(NONE);
    }

    /** Under the first division that the pod matches and has all the keys of. */
    public @Nullable SubGroupKey subGroupOf(PackedLabels pod) {
        for (int position = 0; position < subGroupPolicies.size(); position++) {
            SubGroupPolicyFacts subGroupPolicyFacts = subGroupPolicies.get(position);
            List<String> values = subGroupPolicyFacts.matchLabelKeys().stream()
                    .flatMap(key -> Stream.ofNullable(pod.get(key)))
                    .toList();
            if (pod.match(subGroupPolicyFacts.selector())
                    && values.size() == subGroupPolicyFacts.matchLabelKeys().size()) {
                return new SubGroupKey(position, values);
            }
        }
        return null;
    }
}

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
 * A PodGroup's rules for where its pods go relative to each other.
 *
 * @param singleNode whether all of them must run on one node
 * @param tierLimit how far apart in the network they may be, or null for any distance
 */
public record GangTopology(
        boolean singleNode,
        @Nullable NetworkTierLimit tierLimit,
        List<SubGroupPolicyFacts> subGroupPolicies,
        TaskTopology taskTopology) {
    public static final GangTopology NONE =
            new GangTopology(false, null, List.of(), new TaskTopology(List.of(), List.of(), List.of()));

    /**
     * A {@code networkTopology} setting. A hard limit keeps the pods in one HyperNode of at most {@code tier}, or if
     * that is null, of the tier with {@code tierName}. A soft one prefers the lowest tier that has the capacity.
     */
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

    /**
     * One entry of {@code subGroupPolicy}. The selected pods that have the same values for {@code matchLabelKeys} form
     * a sub-group, which starts {@code size} pods at a time.
     */
    public record SubGroupPolicyFacts(
            String name,
            Selector selector,
            List<String> matchLabelKeys,
            int size,
            int minSubGroups,
            @Nullable NetworkTierLimit tierLimit) {}

    /** Identifies one sub-group: the index of its policy, and its values for that policy's {@code matchLabelKeys}. */
    public record SubGroupKey(int policyIndex, List<String> labelValues) {}

    /**
     * The task-topology annotations: sets of tasks whose pods prefer to share nodes, or not to. A set of one task is
     * about that task's own pods.
     */
    public record TaskTopology(List<List<String>> affinity, List<List<String>> antiAffinity, List<String> order) {}

    public static GangTopology of(ObjectMeta group, PodGroupSpec spec) {
        Map<String, String> annotations = WireValues.mapOrEmpty(group.getAnnotations());
        var topology = new GangTopology(
                AnnotationParser.isTrue(annotations.get(Keys.SINGLE_NODE)),
                NetworkTierLimit.of(spec.networkTopology()),
                spec.subGroupPolicy().stream()
                        .map(policy -> new SubGroupPolicyFacts(
                                WireValues.textOr(policy.name(), ""),
                                policy.labelSelector() == null
                                                && !policy.matchLabelKeys().isEmpty()
                                        ? Selector.EVERYTHING
                                        : Selector.of(policy.labelSelector()),
                                policy.matchLabelKeys(),
                                Math.max(1, requireNonNullElse(policy.subGroupSize(), 1)),
                                requireNonNullElse(policy.minSubGroups(), 0),
                                NetworkTierLimit.of(policy.networkTopology())))
                        .toList(),
                new TaskTopology(
                        sets(annotations.get(Keys.TASK_TOPOLOGY_AFFINITY)),
                        sets(annotations.get(Keys.TASK_TOPOLOGY_ANTI_AFFINITY)),
                        WireValues.splitList(annotations.getOrDefault(Keys.TASK_TOPOLOGY_ORDER, ""), ",")));
        return topology.equals(NONE) ? NONE : topology;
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

    /**
     * The pod's sub-group under the first policy that selects it and whose label keys it has, or null if there is none.
     */
    public @Nullable SubGroupKey subGroupOf(PackedLabels pod) {
        for (int position = 0; position < subGroupPolicies.size(); position++) {
            SubGroupPolicyFacts policy = subGroupPolicies.get(position);
            List<String> values = policy.matchLabelKeys().stream()
                    .flatMap(key -> Stream.ofNullable(pod.get(key)))
                    .toList();
            if (pod.match(policy.selector())
                    && values.size() == policy.matchLabelKeys().size()) {
                return new SubGroupKey(position, values);
            }
        }
        return null;
    }
}

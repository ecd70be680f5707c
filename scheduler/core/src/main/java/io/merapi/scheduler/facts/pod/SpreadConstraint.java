package io.merapi.scheduler.facts.pod;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.TopologySpreadConstraint;
import io.merapi.api.WireValues;
import io.merapi.api.labels.Requirement;
import io.merapi.api.labels.Selector;
import io.merapi.api.pod.PartialPodMetadata;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A pod's topology spread constraint.
 *
 * @param hard whether {@code whenUnsatisfiable} is DoNotSchedule
 * @param countsPods false for an empty selector, with which kube-scheduler counts no pods
 */
public record SpreadConstraint(
        boolean hard,
        PodSelector selector,
        boolean countsPods,
        String topologyKey,
        int maxSkew,
        int minDomains,
        boolean honoursAffinity,
        boolean honoursTaints) {
    static SpreadConstraint of(TopologySpreadConstraint spread, PartialPodMetadata pod) {
        Map<String, String> labels = pod.labels();
        var selector = new Selector(Stream.concat(
                        Selector.of(spread.getLabelSelector()).requirements().stream(),
                        WireValues.listOrEmpty(spread.getMatchLabelKeys()).stream()
                                .filter(labels::containsKey)
                                .map(key -> new Requirement(key, "In", List.of(labels.getOrDefault(key, "")))))
                .distinct()
                .toList());
        return new SpreadConstraint(
                "DoNotSchedule".equals(spread.getWhenUnsatisfiable()),
                PodSelector.in(pod.namespace(), selector),
                !selector.isEmpty(),
                WireValues.textOr(spread.getTopologyKey(), ""),
                requireNonNullElse(spread.getMaxSkew(), 1),
                requireNonNullElse(spread.getMinDomains(), 1),
                !"Ignore".equals(spread.getNodeAffinityPolicy()),
                "Honor".equals(spread.getNodeTaintsPolicy()));
    }
}

package io.merapi.scheduler.facts.pod;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.PodAffinity;
import io.fabric8.kubernetes.api.model.PodAffinityTerm;
import io.fabric8.kubernetes.api.model.PodAntiAffinity;
import io.fabric8.kubernetes.api.model.WeightedPodAffinityTerm;
import io.merapi.api.WireValues;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One term of pod affinity or anti-affinity.
 *
 * @param weight the weight of a preferred term, which is negative for anti-affinity
 */
public record InterPodAffinityTerm(TermType type, PodSelector selector, String topologyKey, int weight) {
    public enum TermType {
        REQUIRED_AFFINITY,
        REQUIRED_ANTI_AFFINITY,
        PREFERRED
    }

    static List<InterPodAffinityTerm> of(@Nullable Affinity affinity, String namespace) {
        if (affinity == null || (affinity.getPodAffinity() == null && affinity.getPodAntiAffinity() == null)) {
            return List.of();
        }
        PodAffinity podAffinity = requireNonNullElse(affinity.getPodAffinity(), new PodAffinity());
        PodAntiAffinity antiAffinity = requireNonNullElse(affinity.getPodAntiAffinity(), new PodAntiAffinity());
        List<PodAffinityTerm> required =
                WireValues.listOrEmpty(podAffinity.getRequiredDuringSchedulingIgnoredDuringExecution());
        // As in kube-scheduler, another pod satisfies a required affinity term only if it matches the selectors of all
        // such terms.
        var ofAll = new PodSelector(required.stream()
                .map(term -> PodSelector.Clause.of(term, namespace))
                .distinct()
                .toList());
        var terms = new ArrayList<InterPodAffinityTerm>();
        required.forEach(term -> terms.add(new InterPodAffinityTerm(
                TermType.REQUIRED_AFFINITY, ofAll, WireValues.textOr(term.getTopologyKey(), ""), 0)));
        WireValues.listOrEmpty(antiAffinity.getRequiredDuringSchedulingIgnoredDuringExecution())
                .forEach(term -> terms.add(of(TermType.REQUIRED_ANTI_AFFINITY, term, namespace, 0)));
        WireValues.listOrEmpty(podAffinity.getPreferredDuringSchedulingIgnoredDuringExecution())
                .forEach(term -> terms.add(preference(term, namespace, 1)));
        WireValues.listOrEmpty(antiAffinity.getPreferredDuringSchedulingIgnoredDuringExecution())
                .forEach(term -> terms.add(preference(term, namespace, -1)));
        return List.copyOf(terms);
    }

    private static InterPodAffinityTerm preference(WeightedPodAffinityTerm term, String namespace, int sign) {
        return of(
                TermType.PREFERRED,
                requireNonNullElse(term.getPodAffinityTerm(), new PodAffinityTerm()),
                namespace,
                sign * requireNonNullElse(term.getWeight(), 0));
    }

    private static InterPodAffinityTerm of(TermType type, PodAffinityTerm term, String namespace, int weight) {
        return new InterPodAffinityTerm(
                type,
                new PodSelector(List.of(PodSelector.Clause.of(term, namespace))),
                WireValues.textOr(term.getTopologyKey(), ""),
                weight);
    }
}

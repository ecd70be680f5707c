package io.merapi.scheduler.plugins.interpodaffinity;

import io.merapi.scheduler.cache.AffinityIndex;
import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.SelectorMatches;
import io.merapi.scheduler.facts.pod.InterPodAffinityTerm;
import io.merapi.scheduler.framework.PerNodeChecks;
import io.merapi.scheduler.framework.PodContext;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Filters and scores nodes by inter-pod affinity and anti-affinity: the pod's own terms, and the terms of other pods
 * that select it.
 */
public record InterPodAffinity(AffinityIndex affinity) {
    public void addFilters(PodContext pod, PerNodeChecks checks) {
        for (InterPodAffinityTerm term : pod.constraints().affinityTerms()) {
            if (term.type() == InterPodAffinityTerm.TermType.REQUIRED_AFFINITY && !pod.isAssigned()) {
                requireAffinity(pod, term, checks);
            } else if (term.type() == InterPodAffinityTerm.TermType.REQUIRED_ANTI_AFFINITY) {
                requireAntiAffinity(
                        pod,
                        term,
                        affinity.of(term.selector()).assignments(),
                        checks,
                        () -> "share a " + term.topologyKey() + " with a pod that its anti-affinity (" + term.selector()
                                + ") keeps it from");
            }
        }
        for (SelectorMatches matches : pod.podSetKey().constraints().selectedBy()) {
            matches.termOwners().forEach((term, assignments) -> {
                if (term.type() == InterPodAffinityTerm.TermType.REQUIRED_ANTI_AFFINITY) {
                    requireAntiAffinity(
                            pod,
                            term,
                            assignments,
                            checks,
                            () -> "share a " + term.topologyKey() + " with a pod whose anti-affinity ("
                                    + term.selector() + ") keeps it away");
                }
            });
        }
    }

    /**
     * Only bound pods and the gang's own assignments satisfy affinity, since another gang's hold may never be bound. As
     * in kube-scheduler, the first of a set of pods with affinity to each other may go to any domain.
     */
    private void requireAffinity(PodContext pod, InterPodAffinityTerm term, PerNodeChecks checks) {
        SelectorMatches matching = affinity.of(term.selector());
        Set<String> domains = countByDomain(
                        matching.assignments(),
                        term.topologyKey(),
                        assignment -> assignment.state() == Assignment.State.BOUND
                                || (assignment.state() == Assignment.State.HELD
                                        && pod.gang().equals(assignment.gang())))
                .keySet();
        boolean isFirst = pod.podSetKey().constraints().selectedBy().contains(matching)
                && pod.constraints().affinityTerms().stream()
                        .filter(each -> each.type() == InterPodAffinityTerm.TermType.REQUIRED_AFFINITY)
                        .allMatch(each -> countByDomain(
                                        matching.assignments(),
                                        each.topologyKey(),
                                        assignment -> assignment.state() != Assignment.State.RESERVED)
                                .isEmpty());
        checks.require(
                node -> isFirst
                        ? node.label(term.topologyKey()) != null
                        : domains.contains(node.label(term.topologyKey())),
                () -> "share no " + term.topologyKey() + " with a pod that its affinity (" + term.selector()
                        + ") asks for");
    }

    private static void requireAntiAffinity(
            PodContext pod,
            InterPodAffinityTerm term,
            Set<Assignment> others,
            PerNodeChecks checks,
            Supplier<String> reason) {
        Set<String> domains =
                countByDomain(others, term.topologyKey(), pod::mustAvoid).keySet();
        if (!domains.isEmpty()) {
            checks.require(node -> !domains.contains(node.label(term.topologyKey())), reason);
        }
    }

    public void addScores(PodContext pod, int weight, PerNodeChecks checks) {
        Map<String, Map<String, Integer>> weightsByKeyAndDomain = new HashMap<>();
        BiConsumer<InterPodAffinityTerm, Set<Assignment>> add = (term, assignments) -> {
            if (term.type() == InterPodAffinityTerm.TermType.PREFERRED) {
                countByDomain(
                                assignments,
                                term.topologyKey(),
                                assignment -> assignment.state() != Assignment.State.RESERVED)
                        .forEach((domain, pods) -> weightsByKeyAndDomain
                                .computeIfAbsent(term.topologyKey(), _ -> new HashMap<>())
                                .merge(domain, pods * term.weight(), Integer::sum));
            }
        };
        pod.constraints()
                .affinityTerms()
                .forEach(term -> add.accept(term, affinity.of(term.selector()).assignments()));
        pod.podSetKey()
                .constraints()
                .selectedBy()
                .forEach(matches -> matches.termOwners().forEach(add));
        if (!weightsByKeyAndDomain.isEmpty()) {
            checks.addScore(
                    weight,
                    PerNodeChecks.Normalization.HIGHEST_BEST,
                    node -> weightsByKeyAndDomain.entrySet().stream()
                            .mapToInt(weights -> weights.getValue().getOrDefault(node.label(weights.getKey()), 0))
                            .sum());
        }
    }

    /** Counts the assignments by the value of the topology key on their node. */
    public static Map<String, Integer> countByDomain(
            Set<Assignment> assignments, String topologyKey, Predicate<Assignment> counted) {
        var counts = new HashMap<String, Integer>();
        for (Assignment assignment : assignments) {
            String domain = assignment.node().label(topologyKey);
            if (domain != null && counted.test(assignment)) {
                counts.merge(domain, 1, Integer::sum);
            }
        }
        return counts;
    }
}

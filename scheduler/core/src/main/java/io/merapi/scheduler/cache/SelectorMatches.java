package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.pod.InterPodAffinityTerm;
import io.merapi.scheduler.facts.pod.PodSelector;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The assignments of the pods that one selector selects. */
public final class SelectorMatches {
    static final SelectorMatches EMPTY = new SelectorMatches(new PodSelector(List.of()), -1);

    final PodSelector selector;
    final long serial;
    final Set<Assignment> assignments = new LinkedHashSet<>();
    final Map<InterPodAffinityTerm, Set<Assignment>> termOwners = new LinkedHashMap<>();
    int users;

    SelectorMatches(PodSelector selector, long serial) {
        this.selector = selector;
        this.serial = serial;
    }

    public Set<Assignment> assignments() {
        return assignments;
    }

    /** The assignments of the pods whose affinity or anti-affinity terms use this selector, by term. */
    public Map<InterPodAffinityTerm, Set<Assignment>> termOwners() {
        return termOwners;
    }
}

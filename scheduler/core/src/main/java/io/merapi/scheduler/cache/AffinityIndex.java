package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.pod.InterPodAffinityTerm;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.facts.pod.PodSelector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Indexes the assigned pods by the selectors and host ports that inter-pod affinity, topology spread and host-port
 * checks ask about. Only selectors that a live pod has are indexed, so a pod that none of them selects costs one lookup
 * and no memory.
 */
public final class AffinityIndex {
    private final Map<PodSelector, SelectorMatches> bySelector = new HashMap<>();
    private final Map<String, SelectorIndex> byNamespace = new HashMap<>();
    private final SelectorIndex anywhere = new SelectorIndex();
    private final Map<String, Map<String, String>> namespaceLabels = new HashMap<>();
    private final Map<Integer, Set<Assignment>> byPort = new HashMap<>();
    private final Set<String> staleNamespaces = new HashSet<>();
    private boolean staleEverywhere;
    private long lastSerial;

    public SelectorMatches of(PodSelector selector) {
        return bySelector.getOrDefault(selector, SelectorMatches.EMPTY);
    }

    public Set<Assignment> usingHostPort(int port) {
        return byPort.getOrDefault(port, Set.of());
    }

    /** The selectors that select the pod, oldest first. */
    List<SelectorMatches> containing(PodFacts pod) {
        String namespace = pod.ref().namespace();
        SelectorIndex local = byNamespace.get(namespace);
        if (pod.isFinished() || (local == null && anywhere.isEmpty())) {
            return List.of();
        }
        Map<String, String> labels = namespaceLabels(namespace);
        List<SelectorMatches> candidates = new ArrayList<>();
        anywhere.addCandidates(pod.labels(), candidates);
        if (local != null) {
            local.addCandidates(pod.labels(), candidates);
        }
        return candidates.stream()
                .filter(matches -> matches.selector.matches(namespace, labels, pod.labels()))
                .sorted(Comparator.comparingLong(matches -> matches.serial))
                .toList();
    }

    /**
     * Counts a pod that has these constraints, or with -1 stops counting it. A selector is indexed only while some pod
     * has it.
     */
    void countUsers(PodConstraints podConstraints, int change) {
        if (podConstraints.affinityTerms().isEmpty()
                && podConstraints.spreadConstraints().isEmpty()) {
            return;
        }
        podConstraints.selectors().forEach(selector -> {
            SelectorMatches matches =
                    bySelector.computeIfAbsent(selector, _ -> new SelectorMatches(selector, ++lastSerial));
            boolean fresh = matches.users == 0;
            matches.users += change;
            if (matches.users == 0) {
                bySelector.remove(selector);
                index(matches, SelectorIndex::remove);
            } else if (fresh) {
                index(matches, SelectorIndex::add);
            }
        });
    }

    private void index(SelectorMatches matches, BiConsumer<SelectorIndex, SelectorMatches> change) {
        List<String> namespaces = matches.selector.namespaces();
        if (namespaces == null) {
            change.accept(anywhere, matches);
            staleEverywhere = true;
            return;
        }
        for (String namespace : namespaces) {
            SelectorIndex index = byNamespace.computeIfAbsent(namespace, _ -> new SelectorIndex());
            change.accept(index, matches);
            if (index.isEmpty()) {
                byNamespace.remove(namespace);
            }
            staleNamespaces.add(namespace);
        }
    }

    /** Empty for a namespace that is not known. */
    public Map<String, String> namespaceLabels(String namespace) {
        return namespaceLabels.getOrDefault(namespace, Map.of());
    }

    /** Says whether they have changed. */
    boolean setNamespaceLabels(String namespace, Map<String, String> labels) {
        Map<String, String> before =
                labels.isEmpty() ? namespaceLabels.remove(namespace) : namespaceLabels.put(namespace, labels);
        if (!labels.equals(before) && !bySelector.isEmpty()) {
            staleNamespaces.add(namespace);
        }
        return !labels.equals(before);
    }

    /**
     * A test for the namespaces in which a selector was added or removed since the last call, so that their pods must
     * be matched again. Null if there are none.
     */
    @Nullable
    Predicate<String> takeStaleNamespaces() {
        Predicate<String> stale =
                staleEverywhere ? _ -> true : staleNamespaces.isEmpty() ? null : Set.copyOf(staleNamespaces)::contains;
        staleEverywhere = false;
        staleNamespaces.clear();
        return stale;
    }

    void addAssignment(Assignment assignment) {
        PodConstraints podConstraints = assignment.constraints().own();
        List<Set<Assignment>> lists = new ArrayList<>();
        assignment.constraints().selectedBy().forEach(matches -> lists.add(matches.assignments));
        podConstraints
                .hostPorts()
                .forEach(port -> lists.add(byPort.computeIfAbsent(port.number(), _ -> new LinkedHashSet<>())));
        for (InterPodAffinityTerm term : podConstraints.affinityTerms()) {
            SelectorMatches matches = bySelector.get(term.selector());
            if (matches != null && term.type() != InterPodAffinityTerm.TermType.REQUIRED_AFFINITY) {
                lists.add(matches.termOwners.computeIfAbsent(term, _ -> new LinkedHashSet<>()));
            }
        }
        lists.forEach(list -> list.add(assignment));
        assignment.listedIn = lists;
    }

    void removeAssignment(Assignment assignment) {
        assignment.listedIn.forEach(list -> list.remove(assignment));
        assignment.listedIn = List.of();
    }
}

package io.merapi.admission.core.sharedrules;

import static java.util.Objects.requireNonNull;

import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Validates the dependencies among a job's tasks or a JobFlow's steps: no unknown name, duplicate or cycle. */
public final class DependencyGraphRules {
    private static final int MAX_CYCLE_LENGTH_SHOWN = 20;

    /** A task or a step, the path of its list of dependencies, and the names in that list. */
    public record Vertex(String name, FieldPath dependsOnPath, List<String> dependsOn) {}

    private final String noun;
    private final ValidationResult result;
    private final Map<String, Vertex> entries = new LinkedHashMap<>();
    private final Map<String, Set<String>> waitsFor = new HashMap<>();

    private DependencyGraphRules(String noun, ValidationResult result) {
        this.noun = noun;
        this.result = result;
    }

    public static void check(String noun, List<Vertex> entries, ValidationResult result) {
        var rules = new DependencyGraphRules(noun, result);
        entries.forEach(vertex -> rules.entries.putIfAbsent(vertex.name(), vertex));
        entries.forEach(rules::addEdges);
        var visited = new HashSet<String>();
        rules.entries.keySet().forEach(name -> rules.findCycles(name, new LinkedHashSet<>(), visited));
    }

    private void addEdges(Vertex vertex) {
        Set<String> others = waitsFor.computeIfAbsent(vertex.name(), _ -> new LinkedHashSet<>());
        for (int i = 0; i < vertex.dependsOn().size(); i++) {
            String other = vertex.dependsOn().get(i);
            FieldPath item = vertex.dependsOnPath().at(i);
            if (other.equals(vertex.name())) {
                result.deny(item, noun + " " + MessageText.quote(other) + " cannot depend on itself");
            } else if (!entries.containsKey(other)) {
                result.denyUnsupportedValue(item, other, entries.keySet());
            } else if (!others.add(other)) {
                result.deny(item, MessageText.quote(other) + " is listed twice");
            }
        }
    }

    /** A depth-first search. It recurses at most once for each vertex, and reports at most one cycle for each. */
    private void findCycles(String name, Set<String> path, Set<String> visited) {
        if (!visited.add(name)) {
            return;
        }
        path.add(name);
        Set<String> others = waitsFor.getOrDefault(name, Set.of());
        others.stream().filter(path::contains).findFirst().ifPresent(start -> {
            List<String> cycle =
                    path.stream().dropWhile(each -> !each.equals(start)).toList();
            result.deny(
                    requireNonNull(entries.get(name)).dependsOnPath(),
                    "the " + noun + "s wait for each other in a cycle: "
                            + cycle.stream()
                                    .limit(MAX_CYCLE_LENGTH_SHOWN)
                                    .map(MessageText::shorten)
                                    .collect(Collectors.joining(" -> "))
                            + (cycle.size() > MAX_CYCLE_LENGTH_SHOWN ? " -> ... -> " : " -> ")
                            + MessageText.shorten(start));
        });
        for (String other : others) {
            findCycles(other, path, visited);
        }
        path.remove(name);
    }
}

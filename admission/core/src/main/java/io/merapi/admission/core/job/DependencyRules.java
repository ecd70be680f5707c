package io.merapi.admission.core.job;

import static java.util.Objects.requireNonNull;

import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Names;
import io.merapi.api.Wire;
import io.merapi.api.batch.DependsOn;
import io.merapi.api.batch.JobSpec;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The order among tasks. Each kind of mistake has its own message. */
final class DependencyRules {
    private static final List<String> ITERATIONS = List.of("all", "any");

    private final Findings findings;
    private final Map<String, Integer> positions = new LinkedHashMap<>();
    private final Map<String, Set<String>> waitsFor = new HashMap<>();

    private DependencyRules(Findings findings) {
        this.findings = findings;
    }

    static void check(JobSpec spec, Findings findings) {
        var rules = new DependencyRules(findings);
        for (int i = 0; i < spec.tasks().size(); i++) {
            rules.positions.putIfAbsent(spec.taskName(i), i);
        }
        for (int i = 0; i < spec.tasks().size(); i++) {
            DependsOn dependsOn = spec.tasks().get(i).dependsOn();
            if (dependsOn != null) {
                rules.read(field(i), spec.taskName(i), dependsOn);
            }
        }
        var visited = new HashSet<String>();
        rules.positions.keySet().forEach(task -> rules.findCycles(task, new LinkedHashSet<>(), visited));
    }

    private static Field field(int position) {
        return JobLimits.TASKS.at(position).at("dependsOn");
    }

    private void read(Field field, String task, DependsOn dependsOn) {
        Set<String> others = waitsFor.computeIfAbsent(task, _ -> new LinkedHashSet<>());
        for (int i = 0; i < dependsOn.name().size(); i++) {
            String other = dependsOn.name().get(i);
            Field entry = field.at("name").at(i);
            if (other.equals(task)) {
                findings.refuse(entry, "task " + Words.quote(task) + " cannot depend on itself");
            } else if (!positions.containsKey(other)) {
                findings.refuseUnlisted(entry, other, positions.keySet());
            } else if (!others.add(other)) {
                findings.refuse(entry, Words.quote(other) + " is listed twice");
            }
        }
        String iteration = Wire.text(dependsOn.iteration(), "all");
        if (!ITERATIONS.contains(iteration)) {
            findings.warn(
                    field.at("iteration"),
                    Words.quote(iteration) + " is neither all nor any, and counts as all"
                            + Names.didYouMean(iteration, ITERATIONS));
        }
    }

    /** Recurses no deeper than there are tasks, and names one cycle at most for each. */
    private void findCycles(String task, Set<String> trail, Set<String> visited) {
        if (!visited.add(task)) {
            return;
        }
        trail.add(task);
        Set<String> others = waitsFor.getOrDefault(task, Set.of());
        others.stream().filter(trail::contains).findFirst().ifPresent(start -> {
            String cycle = trail.stream().dropWhile(name -> !name.equals(start)).collect(Collectors.joining(" -> "));
            findings.refuse(
                    field(requireNonNull(positions.get(task))).at("name"),
                    "the tasks wait for each other in a cycle: " + cycle + " -> " + start);
        });
        for (String other : others) {
            findCycles(other, trail, visited);
        }
        trail.remove(task);
    }
}

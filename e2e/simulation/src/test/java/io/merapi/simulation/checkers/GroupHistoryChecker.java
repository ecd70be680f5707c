package io.merapi.simulation.checkers;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ObjectChange;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.random.Fault;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks the history of each PodGroup that is not a vcjob's against what its pods really did: it invents no cause, it
 * never rewrites a run that has ended, and at rest it says whether the group runs.
 */
public final class GroupHistoryChecker {
    private static final String HISTORY = "merapi.io/history";
    private static final int MAX_LINES = 31;
    private static final Pattern RUN = Pattern.compile("run-\\d+: (\\S+) to (?:now|(\\S+) \\(\\S+\\) (\\w+):? ?(.*))");
    private static final Pattern FAILED_POD = Pattern.compile("pod \\S+ on node \\S+ failed");
    private static final Pattern FOR_ANOTHER = Pattern.compile("(preempted by|reclaimed for) [^,:]+");

    private final SimulatedCluster cluster;

    /** By the group's name, the causes that its pods have given, in the history's words. */
    private final Map<String, Set<String>> trueCauses = new HashMap<>();

    public GroupHistoryChecker(SimulatedCluster cluster) {
        this.cluster = cluster;
        cluster.store().observe(change -> {
            if (change.object().kind() == Pod.class) {
                observePod(change.object());
            } else if (change.object().kind() == PodGroup.class && change.author() == Author.SCHEDULER) {
                checkWrite(change);
            }
        });
    }

    private void observePod(ObjectView pod) {
        Set<String> causes = trueCauses.computeIfAbsent(pod.group(), _ -> new HashSet<>());
        if (pod.hasResult()) {
            causes.add(
                    pod.phase().equals("Failed")
                            ? "pod " + pod.name() + " on node " + pod.node() + " failed"
                            : "Completed");
        }
        if (pod.isDisruptionTarget()) {
            FOR_ANOTHER
                    .matcher(pod.status().path("conditions").toString())
                    .results()
                    .forEach(named -> causes.add(named.group()));
        }
    }

    private void checkWrite(ObjectChange change) {
        ObjectView group = change.object();
        String history = group.annotation(HISTORY);
        if (change.before() == null || history.equals(change.before().annotation(HISTORY))) {
            return;
        }
        InvariantViolation.throwUnless(!isOfVcjob(group), () -> group + " is a vcjob's, and has a history of its own");
        InvariantViolation.throwUnless(
                history.lines().count() <= MAX_LINES, () -> "the history of " + group + " piles up");
        for (Pattern cause : List.of(FAILED_POD, FOR_ANOTHER, Pattern.compile("Completed"))) {
            cause.matcher(history)
                    .results()
                    .forEach(told -> InvariantViolation.throwUnless(
                            trueCauses.getOrDefault(group.name(), Set.of()).contains(told.group()),
                            () -> "the history of " + group + " invents the cause: " + told.group()));
        }
        checkOrder(group, change.at());
        // A write of the last leader may arrive after the new one has read the history.
        if (!cluster.random().faultCounts().containsKey(Fault.LATE_REQUEST.name())
                && !history.contains("earlier run")) {
            runsOf(change.before()).stream()
                    .filter(run -> !isOpen(run))
                    .forEach(run -> InvariantViolation.throwUnless(
                            runsOf(group).contains(run), () -> "the history of " + group + " forgets " + run));
        }
    }

    private static void checkOrder(ObjectView group, Instant now) {
        Instant last = group.created();
        for (String line : runsOf(group)) {
            Matcher run = RUN.matcher(line);
            InvariantViolation.throwUnless(run.matches(), () -> "the history of " + group + " has the line " + line);
            Instant start = Instant.parse(run.group(1));
            Instant end = run.group(2) == null ? now : Instant.parse(run.group(2));
            InvariantViolation.throwUnless(
                    !start.isBefore(last) && !end.isBefore(start) && !end.isAfter(now),
                    () -> "the history of " + group + " is out of order at " + line);
            last = end;
        }
    }

    /** To be called when no write is due. */
    public void checkAtRest() {
        for (ObjectView group : cluster.store().all(PodGroup.class)) {
            if (isOfVcjob(group)) {
                continue;
            }
            List<ObjectView> pods = cluster.store()
                    .pods()
                    .filter(pod -> pod.group().equals(group.name()) && !pod.isTerminating())
                    .toList();
            List<String> runs = runsOf(group);
            boolean open = !runs.isEmpty() && isOpen(runs.getLast());
            boolean onNodes = pods.stream().anyMatch(ObjectView::occupiesNode);
            InvariantViolation.throwUnless(
                    !open || onNodes, () -> "the history of " + group + " has a run that never ends");
            InvariantViolation.throwUnless(
                    open || !onNodes || !group.phase().equals("Running"),
                    () -> "the history of " + group + " lacks its present run");
        }
    }

    private static List<String> runsOf(ObjectView group) {
        return group.annotation(HISTORY)
                .lines()
                .filter(line -> line.startsWith("run-") && !line.startsWith("run-0000"))
                .toList();
    }

    private static boolean isOpen(String run) {
        return run.endsWith(" to now");
    }

    private static boolean isOfVcjob(ObjectView group) {
        return !group.annotation("merapi.io/task-shapes").isEmpty();
    }
}

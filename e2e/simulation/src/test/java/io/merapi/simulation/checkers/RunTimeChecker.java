package io.merapi.simulation.checkers;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectChange;
import io.merapi.simulation.objects.ObjectView;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Counts each workload's running time from its raw pods. A limited workload must be warned and then ended at the limit,
 * and no other may be ended for one. A workload is known by the label {@link ManifestFactory#WORKLOAD} of its pods.
 */
public final class RunTimeChecker {
    /** A start or a stop may be seen up to a minute late under faults, and a workload has several. */
    private static final Duration TOLERANCE = Duration.ofMinutes(4);

    private static final class Workload {
        final Set<String> runningPods = new HashSet<>();
        Duration ran = Duration.ZERO;
        Instant since;
        boolean warned;
        boolean ended;

        Duration ranBy(Instant now) {
            return runningPods.isEmpty() ? ran : ran.plus(Duration.between(since, now));
        }
    }

    private final Set<String> limited;
    private final Map<String, Workload> workloads = new HashMap<>();
    private final Map<String, Workload> byGroup = new HashMap<>();
    private Duration limit;

    public RunTimeChecker(Set<String> limited, Duration limit) {
        this.limited = limited;
        this.limit = limit;
    }

    public void limitRaisedTo(Duration raised) {
        limit = raised;
    }

    public void observe(ObjectChange change) {
        ObjectView object = change.object();
        if (object.kind() == Pod.class
                && !object.label(ManifestFactory.WORKLOAD).isEmpty()) {
            observePod(change, object.label(ManifestFactory.WORKLOAD));
        } else if (object.kind() == Job.class
                && object.status().at("/state/reason").asText().equals("DeadlineExceeded")) {
            checkEnd(object.name(), change.at());
        } else if (object.kind() == PodGroup.class
                && byGroup.containsKey(object.name())
                && object.annotation("merapi.io/run-time").contains("DeadlineApproaching")) {
            byGroup.get(object.name()).warned = true;
        }
    }

    private void observePod(ObjectChange change, String name) {
        ObjectView pod = change.object();
        Workload workload = workloads.computeIfAbsent(name, _ -> new Workload());
        byGroup.put(pod.group(), workload);
        workload.ran = workload.ranBy(change.at());
        workload.since = change.at();
        if (!change.deleted() && pod.occupiesNode() && !pod.isTerminating()) {
            workload.runningPods.add(pod.uid());
        } else {
            workload.runningPods.remove(pod.uid());
        }
        if (pod.isDisruptionTarget()
                && pod.status().path("conditions").toString().contains("has run for its time limit")) {
            checkEnd(name, change.at());
        }
    }

    private void checkEnd(String name, Instant now) {
        Workload workload = workloads.get(name);
        InvariantViolation.throwUnless(
                limited.contains(name) && workload != null, () -> name + " is ended for a limit that it does not have");
        InvariantViolation.throwUnless(
                workload.ranBy(now).compareTo(limit.minus(TOLERANCE)) >= 0,
                () -> name + " is ended after only " + workload.ranBy(now) + " of its " + limit);
        InvariantViolation.throwUnless(workload.warned, () -> name + " is ended with no warning");
        workload.ended = true;
    }

    /** Throws if a workload has run past its limit. Returns whether all that are limited have been ended. */
    public boolean check(Instant now) {
        for (String name : limited) {
            Workload workload = workloads.getOrDefault(name, new Workload());
            InvariantViolation.throwUnless(
                    workload.ranBy(now).compareTo(limit.plus(TOLERANCE)) <= 0,
                    () -> name + " runs past its time limit of " + limit);
        }
        return limited.stream()
                .map(workloads::get)
                .allMatch(workload -> workload != null && workload.ended && workload.runningPods.isEmpty());
    }
}

package io.merapi.simulation.checkers;

import static io.merapi.simulation.checkers.InvariantViolation.throwUnless;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.GoDurations;
import io.merapi.api.batch.Job;
import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.HistoryFormat;
import io.merapi.api.history.JobHistory;
import io.merapi.api.history.PodEvent;
import io.merapi.api.history.Run;
import io.merapi.api.history.StoppedPod;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ObjectChange;
import io.merapi.simulation.objects.ObjectView;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Checks each stored history of a vcjob against the job's raw pods: it only grows, it names only what has happened, and it
 * has an open run only while the job runs.
 */
public final class JobHistoryChecker {
    private static final Set<String> ACTIVE_PHASES = Set.of("Pending", "Running", "Restarting");

    /** What has happened to the pods of one job. A place is a pod's name and its node. */
    private static final class Facts {
        final Set<String> failedPlaces = new HashSet<>();
        final Set<String> stoppedPlaces = new HashSet<>();
        /**
         * How many pod events each stopped pod may have, by UID. Stored times are in whole seconds, so an event in the
         * second of a pod's creation could be its predecessor's, and the pod may be recorded once more.
         */
        final Map<String, Integer> allowedEvents = new HashMap<>();

        final Set<String> evictionMessages = new HashSet<>();
    }

    private final Map<String, Facts> jobs = new HashMap<>();

    public JobHistoryChecker(SimulatedCluster cluster) {
        cluster.store().observe(this::observe);
    }

    private void observe(ObjectChange change) {
        ObjectView object = change.object();
        if (object.kind() == Pod.class) {
            observePod(object, change.deleted(), change.at());
        } else if (object.kind() == Job.class
                && !change.deleted()
                && change.before() != null
                && !object.status().equals(change.before().status())) {
            JobHistory before = historyOf(change.before());
            JobHistory after = historyOf(object);
            checkOnlyGrows(object, before, after);
            checkTimes(object, after, change.at());
            checkAgreesWithStatus(object, after, change.at());
            checkCauses(object, after);
        }
    }

    private void observePod(ObjectView pod, boolean deleted, Instant now) {
        Facts facts = factsOf(pod.ownerUid());
        boolean failed = pod.phase().equals("Failed");
        if (failed) {
            facts.failedPlaces.add(pod.name() + " " + pod.node());
        }
        if (failed || deleted || pod.isTerminating() || pod.isDisruptionTarget()) {
            facts.stoppedPlaces.add(pod.name() + " " + pod.node());
            facts.allowedEvents.putIfAbsent(
                    pod.uid(), now.isBefore(pod.created().plusSeconds(1)) ? 2 : 1);
        }
        if (pod.isDisruptionTarget()) {
            facts.evictionMessages.addAll(pod.status().path("conditions").findValuesAsText("message"));
        }
    }

    private Facts factsOf(String jobUid) {
        return jobs.computeIfAbsent(jobUid, _ -> new Facts());
    }

    private static JobHistory historyOf(ObjectView job) {
        var entries = new HashMap<String, String>();
        job.status()
                .path("controlledResources")
                .properties()
                .forEach(entry -> entries.put(entry.getKey(), entry.getValue().asText()));
        JobHistory history = HistoryFormat.fromControlledResources(entries);
        var rewritten = new HashMap<>(entries);
        HistoryFormat.writeTo(rewritten, history);
        throwUnless(rewritten.equals(entries), () -> "the history of " + job + " cannot be read whole");
        return history;
    }

    /** Only the last run may change: it ends, or it goes on after a short pause between pods. */
    private static void checkOnlyGrows(ObjectView job, JobHistory before, JobHistory after) {
        for (int index = after.droppedRuns() - before.droppedRuns();
                index < before.runs().size();
                index++) {
            Run old = before.runs().get(index);
            int moved = index + before.droppedRuns() - after.droppedRuns();
            boolean mayChange = index == before.runs().size() - 1
                    && (old.isOpen() || old.cause().kind() == CauseKind.WAITING);
            Run now = moved < after.runs().size() ? after.runs().get(moved) : null;
            throwUnless(
                    now != null && (mayChange ? now.start().equals(old.start()) : now.equals(old)),
                    () -> "the history of " + job + " loses the run " + old);
        }
        List<PodEvent> kept = before.podEvents().stream()
                .skip(after.droppedPodEvents() - before.droppedPodEvents())
                .toList();
        throwUnless(
                after.podEvents().stream().limit(kept.size()).toList().equals(kept),
                () -> "the history of " + job + " loses a pod event");
    }

    private static void checkTimes(ObjectView job, JobHistory history, Instant now) {
        for (Run run : history.runs()) {
            throwUnless(
                    !run.start().isBefore(job.created()) && !(run.isOpen() ? run.start() : run.end()).isAfter(now),
                    () -> job + " has a run outside its life: " + run);
        }
    }

    private static void checkAgreesWithStatus(ObjectView job, JobHistory history, Instant now) {
        JsonNode status = job.status();
        boolean runs = ACTIVE_PHASES.contains(job.phase())
                && status.path("running").asInt() + status.path("unknown").asInt() > 0;
        throwUnless(runs || !history.isRunning(), () -> job + " has an open run, and does not run");
        throwUnless(
                !job.phase().equals("Completed")
                        || status.path("succeeded").asInt()
                                < Math.max(1, status.path("minAvailable").asInt())
                        || !history.runs().isEmpty(),
                () -> job + " has completed with no run in its history");
        throwUnless(
                !WriteChecker.hasEnded(job)
                        || GoDurations.parse(status.path("runningDuration").asText())
                                .equals(history.runningTime(now)),
                () -> "the runningDuration of " + job + " is not the sum of its runs");
    }

    private void checkCauses(ObjectView job, JobHistory history) {
        Facts facts = factsOf(job.uid());
        history.runs().stream().filter(run -> !run.isOpen()).forEach(run -> checkCause(job, run.cause(), facts));
        history.podEvents().forEach(event -> checkCause(job, event.cause(), facts));
        long aboutPods = history.podEvents().stream()
                .filter(event -> event.cause().pod() != null)
                .count();
        throwUnless(
                aboutPods
                        <= facts.allowedEvents.values().stream()
                                .mapToInt(count -> count)
                                .sum(),
                () -> job + " has more pod events than pods that stopped: " + history.podEvents());
    }

    private static void checkCause(ObjectView job, Cause cause, Facts facts) {
        StoppedPod pod = cause.pod();
        // A pod on a dead node is named as soon as a peer fails, which may be before it stops.
        throwUnless(
                pod == null
                        || cause.kind() == CauseKind.NODE_LOST
                        || (pod.failed() ? facts.failedPlaces : facts.stoppedPlaces)
                                .contains(pod.name() + " " + pod.node()),
                () -> "the history of " + job + " blames a pod that did not stop so: " + cause);
        throwUnless(
                cause.preemptor().isEmpty()
                        || facts.evictionMessages.stream().anyMatch(message -> message.contains(cause.preemptor())),
                () -> "the history of " + job + " names a preemptor that took no pod of it: " + cause);
    }
}

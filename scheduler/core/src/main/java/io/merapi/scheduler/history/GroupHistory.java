package io.merapi.scheduler.history;

import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.HistoryFormat;
import io.merapi.api.history.JobHistory;
import io.merapi.api.history.PodEvent;
import io.merapi.api.history.Run;
import io.merapi.api.history.WorkloadEnd;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.PodStops.Stop;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one PodGroup's history up to date with its pods. A run starts once the gang's minimum is on nodes, and ends when
 * its last pod there has ended or is being deleted. The group's phase or counts change at just those times, so the
 * history is written along with them. A new scheduler goes on from the annotation.
 */
public final class GroupHistory implements FeatureStates.State {
    private static final Comparator<Instant> TIME = Comparator.naturalOrder();

    /** Kubernetes' Job controller reports a suspension as it deletes the pods. A report later than this is unrelated. */
    private static final Duration SUSPENSION_TIME = Duration.ofSeconds(30);

    private final Instant groupCreated;

    /** The stops that are not in the history yet, because it is not known whether they end a run. */
    private final List<Stop> pending = new ArrayList<>(0);

    private JobHistory history;
    private @Nullable String annotation;
    private RunEnd runEnd = new RunEnd();

    private GroupHistory(PodGroupFacts group) {
        PodGroupStatusFacts status = group.status();
        JobHistory stored = HistoryFormat.fromAnnotation(status.history());
        groupCreated = group.created();
        // A manifest that was saved from a cluster and applied again has the history of another object.
        boolean copied = Stream.concat(
                        stored.runs().stream().map(Run::start),
                        stored.podEvents().stream().map(PodEvent::at))
                .anyMatch(groupCreated::isAfter);
        history = copied ? JobHistory.EMPTY : stored;
        annotation = history.isEmpty() ? null : status.history();
        if (history.isRunning()
                && (long) status.running() + status.succeeded() < group.spec().minMember()) {
            runEnd.resume(history);
        }
    }

    /**
     * Records what has become of the gang's pods, and returns the value for the annotation merapi.io/history.
     *
     * @param completed whether the group has the phase Completed
     */
    public static @Nullable String update(Gang gang, PodGroupFacts group, boolean completed, Instant now) {
        List<Stop> stops = gang.podStops().take();
        if (gang.expectedPods().isVcjob()) {
            return null;
        }
        GroupHistory state = gang.featureStates().get(GroupHistory.class, () -> new GroupHistory(group));
        JobHistory before = state.history;
        stops.stream().filter(state::isNew).forEach(state.pending::add);
        state.follow(gang, completed, now);
        state.attributeToSuspension(group.workloadEnd());
        if (!state.history.equals(before)) {
            state.annotation = HistoryFormat.toAnnotation(state.history);
        }
        return state.annotation;
    }

    /** For a gang without a PodGroup, which has nowhere to keep a history. */
    public static void discardStops(Gang gang) {
        gang.podStops().take();
    }

    /** A new scheduler also sees the pods that have remained from earlier runs, or from an earlier group. */
    private boolean isNew(Stop stop) {
        if (!stop.seenLate()) {
            return true;
        }
        Run last = history.lastRun().orElse(null);
        Instant at = stop.earliest().truncatedTo(ChronoUnit.SECONDS);
        if (last == null) {
            return !at.isBefore(groupCreated);
        }
        Instant end = last.end();
        return end != null
                ? at.isAfter(end.plusSeconds(1)) && !stop.boundAt().isBefore(end)
                : at.isAfter(last.start()) || !stop.boundAt().isBefore(last.start());
    }

    private void follow(Gang gang, boolean completed, Instant now) {
        boolean runs = gang.pods().count(PodStage.CONFIRMED) > 0;
        if (!runs && isUndecided(gang)) {
            return;
        }
        // Short pods may all have ended before the scheduler saw the whole gang on its nodes.
        boolean hasStarted = runs
                ? gang.lifecycle().wasFullyBound()
                : !pending.isEmpty()
                        && (completed || pending.size() >= gang.minimum().total());
        if (hasStarted && !history.isRunning()) {
            history = history.started(notBeforeCreation(Stream.concat(
                            gang.pods().stream(PodStage.CONFIRMED).map(PodInfo::boundAt),
                            pending.stream().map(Stop::boundAt))
                    .min(TIME)
                    .orElse(now)));
        }
        pending.sort(RunEnd.ORDER);
        pending.forEach(runEnd::add);
        if (runs || !history.isRunning()) {
            recordEvents(pending.stream(), now);
        } else {
            endRun(gang, now);
        }
        pending.clear();
        if (runs && gang.missing(PodStage.CONFIRMED).isMet()) {
            runEnd.minimumRuns();
        }
    }

    /** A suspended batch Job deletes its pods. The scheduler may see the deletions before or after the suspension. */
    private void attributeToSuspension(@Nullable WorkloadEnd stated) {
        if (stated == null || stated.cause().kind() != CauseKind.SUSPENDED) {
            return;
        }
        Run last = history.lastRun().orElse(null);
        if (last != null
                && last.end() != null
                && last.cause() != null
                && last.cause().kind() == CauseKind.DELETED
                && !stated.at().isBefore(last.start())
                && !stated.at().isAfter(last.end().plus(SUSPENSION_TIME))) {
            history = history.withLastRun(new Run(last.start(), last.end(), stated.cause()));
        }
    }

    /** Binds in flight may start a run, and an eviction that has deleted nothing yet may be called off. */
    private boolean isUndecided(Gang gang) {
        return (!history.isRunning() && gang.pods().count(PodStage.ASSUMED) > 0)
                || (gang.pods().count(PodStage.LEAVING) > 0
                        && gang.pods().stream(Set.of(PodStage.LEAVING))
                                .anyMatch(pod -> !pod.facts().node().isEmpty()
                                        && pod.facts().preemption().deletionDeadline() == null));
    }

    private void endRun(Gang gang, Instant now) {
        Cause cause = runEnd.cause(gang);
        recordEvents(pending.stream().filter(stop -> !PodEvents.areAlike(stop.cause(), cause)), now);
        Instant end = pending.stream().map(stop -> timeOf(stop, now)).max(TIME).orElse(now);
        history = PodEvents.without(history, cause).ended(end, cause.ofWholeGang());
        runEnd = new RunEnd();
    }

    /** Owners delete pods as a matter of course, such as when they scale down, so that is no event. */
    private void recordEvents(Stream<Stop> stops, Instant now) {
        JobHistory before = history;
        stops.filter(stop -> stop.cause().kind() != CauseKind.COMPLETED
                        && stop.cause().kind() != CauseKind.DELETED
                        && !(stop.seenLate() && PodEvents.reach(before, stop.earliest())))
                .forEach(stop -> history = PodEvents.with(history, timeOf(stop, now), stop.cause()));
    }

    /** A pod's time may be rounded up, or come from a clock that is a little ahead. */
    private Instant timeOf(Stop stop, Instant now) {
        Instant at = stop.at();
        return notBeforeCreation(at == null || at.isAfter(now) ? now : at);
    }

    private Instant notBeforeCreation(Instant time) {
        return time.isBefore(groupCreated) ? groupCreated : time;
    }
}

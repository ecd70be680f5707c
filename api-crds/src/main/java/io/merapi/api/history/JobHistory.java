package io.merapi.api.history;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The latest runs and pod events of a vcjob or a PodGroup, oldest first. Older ones are dropped and counted, so its size
 * has a bound. {@link HistoryFormat} stores it.
 *
 * @param runs they do not overlap, and only the last can be open
 * @param droppedRuns how many runs came before the first of {@code runs}
 * @param droppedTime how long those ran in all
 */
public record JobHistory(
        List<Run> runs, int droppedRuns, Duration droppedTime, List<PodEvent> podEvents, int droppedPodEvents) {
    public static final int MAX_RUNS = 20;
    public static final int MAX_POD_EVENTS = 10;
    public static final JobHistory EMPTY = new JobHistory(List.of(), 0, Duration.ZERO, List.of(), 0);

    public JobHistory {
        int extraRuns = Math.max(0, runs.size() - MAX_RUNS);
        for (Run dropped : runs.subList(0, extraRuns)) {
            droppedTime = droppedTime.plus(dropped.length(dropped.start()));
        }
        droppedRuns += extraRuns;
        runs = List.copyOf(runs.subList(extraRuns, runs.size()));
        int extraEvents = Math.max(0, podEvents.size() - MAX_POD_EVENTS);
        droppedPodEvents += extraEvents;
        podEvents = List.copyOf(podEvents.subList(extraEvents, podEvents.size()));
    }

    public boolean isEmpty() {
        return equals(EMPTY);
    }

    public Optional<Run> lastRun() {
        return runs.isEmpty() ? Optional.empty() : Optional.of(runs.getLast());
    }

    public boolean isRunning() {
        return !runs.isEmpty() && runs.getLast().isOpen();
    }

    /** The length of all runs, including the dropped ones. */
    public Duration runningTime(Instant now) {
        return runs.stream().map(run -> run.length(now)).reduce(droppedTime, Duration::plus);
    }

    /** Opens a run, no earlier than the last one ended. Changes nothing if one is open. */
    public JobHistory started(Instant at) {
        if (isRunning()) {
            return this;
        }
        Instant start = lastRun().map(Run::end).filter(at::isBefore).orElse(at);
        var more = new ArrayList<>(runs);
        more.add(new Run(start, null, null));
        return withRuns(more);
    }

    /** Ends the open run. Changes nothing if none is open. */
    public JobHistory ended(Instant at, Cause cause) {
        return isRunning() ? withLastRun(new Run(runs.getLast().start(), at, cause)) : this;
    }

    /** Replaces the last run, which must exist. */
    public JobHistory withLastRun(Run run) {
        var changed = new ArrayList<>(runs);
        changed.set(changed.size() - 1, run);
        return withRuns(changed);
    }

    public JobHistory with(PodEvent event) {
        var more = new ArrayList<>(podEvents);
        more.add(event);
        return new JobHistory(runs, droppedRuns, droppedTime, more, droppedPodEvents);
    }

    private JobHistory withRuns(List<Run> changed) {
        return new JobHistory(changed, droppedRuns, droppedTime, podEvents, droppedPodEvents);
    }
}

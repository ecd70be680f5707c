package io.merapi.controller.core.job.lifecycle;

import io.merapi.api.GoDurations;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobProgress;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** The time that counts towards a job's deadline: from its first start, through restarts, but not while suspended. */
public final class RunningTime {
    // The keys in status.controlledResources. Stored jobs depend on their spelling.
    private static final String STARTED_AT = JobProgress.STARTED_AT;
    private static final String RAN_BEFORE = "merapi.io/ran-before";
    private static final String RESUMED_AT = "merapi.io/resumed-at";

    private final Map<String, String> controlledResources;

    /** Reads and modifies the given map, which is the job's next status.controlledResources. */
    public RunningTime(Map<String, String> controlledResources) {
        this.controlledResources = controlledResources;
    }

    void start(Instant now) {
        controlledResources.putIfAbsent(STARTED_AT, WireValues.formatTime(now));
        controlledResources.putIfAbsent(sinceKey(), WireValues.formatTime(now));
    }

    void pause(Instant now) {
        since().ifPresent(since -> {
            controlledResources.put(RAN_BEFORE, GoDurations.format(ranBefore().plus(wholeSeconds(since, now))));
            controlledResources.remove(RESUMED_AT);
        });
    }

    /** Counts from zero at the job's next start. */
    void reset() {
        controlledResources.put(RAN_BEFORE, GoDurations.format(Duration.ZERO));
        controlledResources.remove(RESUMED_AT);
    }

    /** When the job will have run this long, if it is running. Stored times are rounded down, so a second is added. */
    public Optional<Instant> whenItReaches(Duration length) {
        return since().map(since -> since.plus(length).minus(ranBefore()).plusSeconds(1));
    }

    /** Zero if the job never started. */
    public Duration ranBy(Instant now) {
        return since().map(since -> wholeSeconds(since, now))
                .orElse(Duration.ZERO)
                .plus(ranBefore());
    }

    private String sinceKey() {
        return controlledResources.containsKey(RAN_BEFORE) ? RESUMED_AT : STARTED_AT;
    }

    private Optional<Instant> since() {
        return Optional.ofNullable(controlledResources.get(sinceKey())).map(WireValues::timeOrEpoch);
    }

    /** The running time up to the last suspension. */
    public Duration ranBefore() {
        try {
            return GoDurations.parse(controlledResources.getOrDefault(RAN_BEFORE, "0"));
        } catch (IllegalArgumentException e) {
            return Duration.ZERO;
        }
    }

    private static Duration wholeSeconds(Instant from, Instant to) {
        return Duration.ofSeconds(Math.max(0, to.getEpochSecond() - from.getEpochSecond()));
    }
}

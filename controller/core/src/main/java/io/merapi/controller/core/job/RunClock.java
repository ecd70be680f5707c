package io.merapi.controller.core.job;

import io.merapi.api.GoDurations;
import io.merapi.api.Wire;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** How long a job has run: from its first start, through restarts, but not while it is suspended. */
final class RunClock {
    // The keys in status.controlledResources. Stored jobs depend on their spelling.
    private static final String STARTED_AT = "merapi.io/started-at";
    private static final String RAN_BEFORE = "merapi.io/ran-before";
    private static final String RESUMED_AT = "merapi.io/resumed-at";

    private final Map<String, String> record;

    /** It keeps its state in that record. */
    RunClock(Map<String, String> record) {
        this.record = record;
    }

    void start(Instant now) {
        record.putIfAbsent(STARTED_AT, Wire.time(now));
        record.putIfAbsent(sinceKey(), Wire.time(now));
    }

    void pause(Instant now) {
        since().ifPresent(since -> {
            record.put(RAN_BEFORE, GoDurations.format(ranBefore().plus(wholeSeconds(since, now))));
            record.remove(RESUMED_AT);
        });
    }

    /** When the job will have run this long, if it is running. Stored times are rounded down, so a second is added. */
    Optional<Instant> reaches(Duration length) {
        return since().map(since -> since.plus(length).minus(ranBefore()).plusSeconds(1));
    }

    /** Suspensions included; nothing, if it never started. */
    Duration sinceFirstStart(Instant now) {
        return record.containsKey(STARTED_AT) ? wholeSeconds(Wire.instant(record.get(STARTED_AT)), now) : Duration.ZERO;
    }

    private String sinceKey() {
        return record.containsKey(RAN_BEFORE) ? RESUMED_AT : STARTED_AT;
    }

    private Optional<Instant> since() {
        return Optional.ofNullable(record.get(sinceKey())).map(Wire::instant);
    }

    private Duration ranBefore() {
        try {
            return GoDurations.parse(record.getOrDefault(RAN_BEFORE, "0"));
        } catch (IllegalArgumentException e) {
            return Duration.ZERO;
        }
    }

    private static Duration wholeSeconds(Instant from, Instant to) {
        return Duration.ofSeconds(Math.max(0, to.getEpochSecond() - from.getEpochSecond()));
    }
}

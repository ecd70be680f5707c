package io.merapi.scheduler.facts.podgroup;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.Times;
import io.merapi.api.WireValues;
import io.merapi.scheduler.facts.parsing.AnnotationParser;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The PodGroup annotation that records that capacity is held for the gang, so that a restarted scheduler can restore
 * the hold.
 *
 * @param suspensions how many times the reservation has been suspended
 * @param longRunningBefore the reservation does not wait for pods that were bound before this time
 * @param suspended whether the reservation currently holds no nodes
 * @param estimate the running estimate with which the gang was backfilled
 */
public record HoldAnnotation(
        Cause cause,
        Instant since,
        int suspensions,
        @Nullable Instant longRunningBefore,
        boolean suspended,
        @Nullable Duration estimate) {
    private static final int MAX_SUSPENSIONS = 1_000_000;

    /** Why the capacity is held. The names are stored in the annotation. */
    public enum Cause {
        /** The gang waits for its victims to terminate. */
        EVICTION,
        /** The gang is starving, and nodes are being drained for it. */
        RESERVATION,
        /** The gang runs on capacity that is reserved for another gang. */
        BACKFILL
    }

    public HoldAnnotation {
        since = since.truncatedTo(ChronoUnit.SECONDS);
        estimate = estimate == null ? null : Duration.ofNanos(Math.max(1, Times.nanos(estimate)));
        suspensions = Math.clamp(suspensions, 0, MAX_SUSPENSIONS);
        longRunningBefore = longRunningBefore == null ? null : longRunningBefore.truncatedTo(ChronoUnit.SECONDS);
    }

    public HoldAnnotation(Cause cause, Instant since, int suspensions) {
        this(cause, since, suspensions, null, false, null);
    }

    public static HoldAnnotation ofBackfill(Instant since, Duration estimate) {
        return new HoldAnnotation(Cause.BACKFILL, since, 0, null, false, estimate);
    }

    /** Suspends the reservation until it can be made without waiting for the pods that were bound before that time. */
    public HoldAnnotation suspend(Instant before) {
        boolean later = longRunningBefore == null || before.isAfter(longRunningBefore);
        return new HoldAnnotation(cause, since, suspensions + 1, later ? before : longRunningBefore, true, estimate);
    }

    public HoldAnnotation withSuspended(boolean value) {
        return new HoldAnnotation(cause, since, suspensions, longRunningBefore, value, estimate);
    }

    /** Moves {@code since} forward to this time, if it is earlier. */
    public HoldAnnotation notBefore(Instant time) {
        return since.isBefore(time)
                ? new HoldAnnotation(cause, time, suspensions, longRunningBefore, suspended, estimate)
                : this;
    }

    static @Nullable HoldAnnotation of(@Nullable String annotation) {
        if (annotation == null) {
            return null;
        }
        JsonNode json = AnnotationParser.json(annotation);
        Instant since = AnnotationParser.time(json.path("since").asText());
        return since == null
                ? null
                : Arrays.stream(Cause.values())
                        .filter(cause ->
                                cause.name().equalsIgnoreCase(json.path("cause").asText()))
                        .findFirst()
                        .map(cause -> new HoldAnnotation(
                                cause,
                                since,
                                json.path("lapses").asInt(),
                                AnnotationParser.time(
                                        json.path("longRunningBefore").asText()),
                                json.path("suspended").asBoolean(),
                                GoDurations.positive(json.path("estimate").textValue())
                                        .orElse(null)))
                        .orElse(null);
    }

    public String toAnnotation() {
        ObjectNode json = Json.object()
                .put("cause", cause.name().toLowerCase(Locale.ROOT))
                .put("since", WireValues.formatTime(since));
        if (suspensions > 0) {
            json.put("lapses", suspensions);
        }
        if (longRunningBefore != null) {
            json.put("longRunningBefore", WireValues.formatTime(longRunningBefore));
        }
        if (estimate != null) {
            json.put("estimate", GoDurations.format(estimate));
        }
        return Json.text(suspended ? json.put("suspended", true) : json);
    }
}

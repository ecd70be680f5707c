package io.merapi.scheduler.facts;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Wire;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a PodGroup's annotation says of the room that is held for it: enough for a new scheduler to work the hold out again.
 *
 * @param lapses how often the reservation has been suspended
 * @param longRunningBefore the reservation does not wait for pods that were bound before this
 * @param suspended whether it keeps nothing for now
 */
public record HoldNote(
        Cause cause, Instant since, int lapses, @Nullable Instant longRunningBefore, boolean suspended) {
    private static final int MOST_LAPSES = 1_000_000;

    public enum Cause {
        EVICTION,
        RESERVATION,
        /** The room is reserved for another gang, and lent to this one. */
        BACKFILL
    }

    public HoldNote {
        since = since.truncatedTo(ChronoUnit.SECONDS);
        lapses = Math.clamp(lapses, 0, MOST_LAPSES);
        longRunningBefore = longRunningBefore == null ? null : longRunningBefore.truncatedTo(ChronoUnit.SECONDS);
    }

    public HoldNote(Cause cause, Instant since, int lapses) {
        this(cause, since, lapses, null, false);
    }

    /** Suspended once more, until it can do without the pods that were bound before that time. */
    public HoldNote lapse(Instant before) {
        boolean later = longRunningBefore == null || before.isAfter(longRunningBefore);
        return new HoldNote(cause, since, lapses + 1, later ? before : longRunningBefore, true);
    }

    public HoldNote withSuspended(boolean value) {
        return new HoldNote(cause, since, lapses, longRunningBefore, value);
    }

    public HoldNote notBefore(Instant time) {
        return since.isBefore(time) ? new HoldNote(cause, time, lapses, longRunningBefore, suspended) : this;
    }

    static @Nullable HoldNote of(@Nullable String annotation) {
        if (annotation == null) {
            return null;
        }
        JsonNode note = Hints.json(annotation);
        Instant since = Hints.time(note.path("since").asText());
        return since == null
                ? null
                : Arrays.stream(Cause.values())
                        .filter(cause ->
                                cause.name().equalsIgnoreCase(note.path("cause").asText()))
                        .findFirst()
                        .map(cause -> new HoldNote(
                                cause,
                                since,
                                note.path("lapses").asInt(),
                                Hints.time(note.path("longRunningBefore").asText()),
                                note.path("suspended").asBoolean()))
                        .orElse(null);
    }

    public String toAnnotation() {
        ObjectNode note = Json.object()
                .put("cause", cause.name().toLowerCase(Locale.ROOT))
                .put("since", Wire.time(since));
        if (lapses > 0) {
            note.put("lapses", lapses);
        }
        if (longRunningBefore != null) {
            note.put("longRunningBefore", Wire.time(longRunningBefore));
        }
        return Json.text(suspended ? note.put("suspended", true) : note);
    }
}

package io.merapi.api.runlimit;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.Times;
import io.merapi.api.WireEnum;
import io.merapi.api.WireValues;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * How long a job has run, and how long it may. It is the value of {@link Keys#RUN_TIME}. It changes only when the job
 * starts, stops, gets another limit or nears its limit, so a running job costs no writes.
 *
 * @param queue the queue whose policies the job runs under
 * @param terms the most generous that the queue has had since the job first started
 * @param coversServices whether the pods of Deployments and StatefulSets count
 * @param limit null if the policy has been lifted, and the job states none
 * @param ran the running time up to {@code at}
 * @param at when the job last started, if it is {@code running}, or else when it stopped
 * @param notBefore for a running job that was warned late: the earliest that it is ended
 */
public record RunTimeRecord(
        String queue,
        RunTimeTerms terms,
        boolean coversServices,
        @Nullable RunTimeLimit limit,
        Duration ran,
        Instant at,
        boolean running,
        Stage stage,
        @Nullable Instant notBefore) {

    /** How near its limit the scheduler has found the job. The wire names are the reasons of conditions and events. */
    public enum Stage implements WireEnum {
        WITHIN_LIMIT(""),
        APPROACHING("DeadlineApproaching"),
        EXCEEDED("DeadlineExceeded");

        private final String wire;

        Stage(String wire) {
            this.wire = wire;
        }

        @Override
        public String wire() {
            return wire;
        }
    }

    private static final Duration LONGEST = Duration.ofNanos(Long.MAX_VALUE);

    /** Keeps only what can be written, so that a record equals the one that the watch brings back. */
    public RunTimeRecord {
        ran = (ran.compareTo(LONGEST) > 0 ? LONGEST : ran).truncatedTo(ChronoUnit.MILLIS);
        at = Times.clamp(at).truncatedTo(ChronoUnit.MILLIS);
        notBefore = notBefore == null || !running || stage == Stage.WITHIN_LIMIT
                ? null
                : Times.clamp(notBefore).truncatedTo(ChronoUnit.MILLIS);
    }

    public static RunTimeRecord notStarted(String queue, RunTimeTerms terms, boolean coversServices, Instant now) {
        return new RunTimeRecord(
                queue, terms, coversServices, null, Duration.ZERO, now, false, Stage.WITHIN_LIMIT, null);
    }

    public RunTimeRecord started(Instant now) {
        return running ? this : new RunTimeRecord(queue, terms, coversServices, limit, ran, now, true, stage, null);
    }

    public RunTimeRecord stopped(Instant now) {
        return running
                ? new RunTimeRecord(queue, terms, coversServices, limit, ranBy(now), now, false, stage, null)
                : this;
    }

    public RunTimeRecord under(String newQueue, RunTimeTerms newTerms, boolean newCoversServices) {
        return new RunTimeRecord(newQueue, newTerms, newCoversServices, limit, ran, at, running, stage, notBefore);
    }

    public RunTimeRecord withLimit(@Nullable RunTimeLimit newLimit) {
        return new RunTimeRecord(queue, terms, coversServices, newLimit, ran, at, running, stage, notBefore);
    }

    public RunTimeRecord withStage(Stage newStage) {
        return new RunTimeRecord(queue, terms, coversServices, limit, ran, at, running, newStage, notBefore);
    }

    public RunTimeRecord warnedLate(Instant end) {
        return new RunTimeRecord(queue, terms, coversServices, limit, ran, at, running, Stage.APPROACHING, end);
    }

    public Duration ranBy(Instant now) {
        return running && now.isAfter(at) ? ran.plus(Duration.between(at, now)) : ran;
    }

    /** When the job reaches its limit, counting from now if it is not running. Null without a limit. */
    public @Nullable Instant reachesLimit(Instant now) {
        return limit == null ? null : (running ? at : now).plus(limit.length()).minus(ran);
    }

    /** When the job is ended: at its limit, or after that if it was warned late. Null without a limit. */
    public @Nullable Instant deadline(Instant now) {
        Instant reached = reachesLimit(now);
        return reached != null && notBefore != null && notBefore.isAfter(reached) ? notBefore : reached;
    }

    /** What to tell the job's owner. Only for a stage other than {@link Stage#WITHIN_LIMIT}. */
    public String message() {
        RunTimeLimit reached = requireNonNull(limit);
        if (stage == Stage.EXCEEDED) {
            return "the job has run for its time limit of " + reached.describe(queue);
        }
        Duration max = terms.max();
        Instant end = requireNonNull(deadline(at));
        return "the job will be ended at " + WireValues.formatTime(Times.clamp(end))
                + (end.equals(reachesLimit(at)) ? ", when it reaches" : ", when it is past")
                + " its time limit of " + reached.describe(queue)
                + (reached.source() == RunTimeLimit.Source.MAX
                        ? ""
                        : "; the annotation " + Keys.ACTIVE_DEADLINE + " can raise that"
                                + (max == null ? "" : " to " + GoDurations.format(max)));
    }

    /** Null if the text is absent or malformed. */
    public static @Nullable RunTimeRecord fromAnnotation(@Nullable String text) {
        JsonNode json = Json.parseAnnotation(text);
        Instant at = Times.parse(json.path("at").textValue());
        if (at == null) {
            return null;
        }
        Duration length = duration(json, "limit");
        RunTimeLimit limit = length == null
                ? null
                : new RunTimeLimit(
                        length,
                        WireEnum.find(
                                        RunTimeLimit.Source.values(),
                                        json.path("source").textValue())
                                .orElse(RunTimeLimit.Source.STATED));
        return new RunTimeRecord(
                json.path("queue").asText(),
                new RunTimeTerms(duration(json, "default"), duration(json, "max")),
                json.path("services").asBoolean(),
                limit,
                GoDurations.positive(json.path("ran").textValue()).orElse(Duration.ZERO),
                at,
                json.path("running").asBoolean(),
                WireEnum.find(Stage.values(), json.path("stage").textValue())
                        .filter(_ -> limit != null)
                        .orElse(Stage.WITHIN_LIMIT),
                Times.parse(json.path("notBefore").textValue()));
    }

    public String toAnnotation() {
        ObjectNode json = Json.object()
                .put("limit", format(limit == null ? null : limit.length()))
                .put("source", limit == null ? null : limit.source().wire())
                .put("ran", GoDurations.format(ran))
                .put("at", at.toString())
                .put("running", running)
                .put("stage", stage == Stage.WITHIN_LIMIT ? null : stage.wire())
                .put("notBefore", notBefore == null ? null : notBefore.toString())
                .put("queue", queue)
                .put("default", format(terms.byDefault()))
                .put("max", format(terms.max()));
        if (coversServices) {
            json.put("services", true);
        }
        return Json.text(Json.dropNulls(json));
    }

    private static @Nullable Duration duration(JsonNode json, String field) {
        return GoDurations.positive(json.path(field).textValue()).orElse(null);
    }

    private static @Nullable String format(@Nullable Duration duration) {
        return duration == null ? null : GoDurations.format(duration);
    }
}

package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.runlimit.RunTimeLimit;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.scheduler.facts.pod.PodRunTimeFacts;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * When a gang will end, going by its own estimate and by its limit on running time. The package {@code runlimit} keeps
 * the limit up to date. A method that takes {@code now} counts from then if the gang is not running.
 */
public final class GangRunTime {
    private final Gang gang;
    private @Nullable RunTimeRecord record;
    private @Nullable RunTimeLimit limit;
    private @Nullable Duration estimateAtBackfill;

    GangRunTime(Gang gang) {
        this.gang = gang;
    }

    /** Null until the gang has started under a QueuePolicy that limits it. */
    public @Nullable RunTimeRecord record() {
        return record;
    }

    /** The limit at which the whole gang will be ended, also before it starts. */
    public @Nullable RunTimeLimit limit() {
        return limit;
    }

    public void set(@Nullable RunTimeRecord newRecord, @Nullable RunTimeLimit newLimit) {
        record = newRecord;
        limit = newLimit;
    }

    /**
     * Holds a backfilled gang to the estimate that let it in, whatever is edited later. Otherwise it could raise or remove
     * the estimate, and keep the reserved capacity. Null lifts that.
     */
    public void setEstimateAtBackfill(@Nullable Duration estimate) {
        estimateAtBackfill = estimate;
    }

    /** Whether {@link #expectedEnd} has an answer. */
    public boolean hasEstimate() {
        return limit != null || estimate() != null || controllersLimit() != null;
    }

    /** When its own running estimate runs out. Null without one. */
    public @Nullable Instant estimatedEnd(Instant now) {
        return afterStart(estimate(), now);
    }

    private @Nullable Duration estimate() {
        return earlier(gang.annotations().runtimeEstimate(), estimateAtBackfill);
    }

    /** When it reaches its limit and is ended. Null without one. */
    public @Nullable Instant deadline(Instant now) {
        if (limit == null) {
            return afterStart(controllersLimit(), now);
        }
        return record == null ? now.plus(limit.length()) : record.deadline(now);
    }

    /** The earlier of {@link #estimatedEnd} and {@link #deadline}. It may be in the past. */
    public @Nullable Instant expectedEnd(Instant now) {
        return earlier(estimatedEnd(now), deadline(now));
    }

    /** Like {@link #expectedEnd}, but once the gang's own estimate has run out, it is the deadline if there is one. */
    public @Nullable Instant nextEnd(Instant now) {
        Instant end = expectedEnd(now);
        return end == null || end.isAfter(now) ? end : requireNonNullElse(deadline(now), end);
    }

    /**
     * Like {@link #nextEnd}, but null if that is not in the future. It also counts a limit that the gang states and that
     * Merapi does not enforce, such as activeDeadlineSeconds in a queue without a QueuePolicy, and it believes an estimate
     * that was raised after a backfill.
     */
    @Nullable
    Instant nextAnnouncedEnd(Instant now) {
        Instant stated = limit != null || gang.pods().hasServicePods()
                ? null
                : afterStart(gang.annotations().statedLimit(), now);
        Instant estimated = afterStart(gang.annotations().runtimeEstimate(), now);
        return earlier(earlier(ifAfter(estimated, now), ifAfter(deadline(now), now)), ifAfter(stated, now));
    }

    private static @Nullable Instant ifAfter(@Nullable Instant time, Instant now) {
        return time != null && time.isAfter(now) ? time : null;
    }

    /** Like {@link #expectedEnd}, but a limit that was raised after the gang was bound does not make it later. */
    public @Nullable Instant endExpectedAtBind(Instant now) {
        Instant end = expectedEnd(now);
        if (record != null) {
            for (PodRunTimeFacts pod : gang.pods().stream(PodStage.CONFIRMED)
                    .map(pod -> pod.facts().runTime())
                    .distinct()
                    .toList()) {
                RunTimeRecord atBind = pod.recordAtBind();
                end = earlier(end, atBind == null ? null : atBind.deadline(now));
            }
        }
        return end;
    }

    /** Where no QueuePolicy applies, the job controller enforces the limit that a vcjob states. */
    private @Nullable Duration controllersLimit() {
        return gang.expectedPods().isVcjob() ? gang.annotations().statedLimit() : null;
    }

    private @Nullable Instant afterStart(@Nullable Duration time, Instant now) {
        return time == null
                ? null
                : requireNonNullElse(gang.lifecycle().startedAt(), now).plus(time);
    }

    private static <T extends Comparable<T>> @Nullable T earlier(@Nullable T a, @Nullable T b) {
        return a == null || (b != null && b.compareTo(a) < 0) ? b : a;
    }
}

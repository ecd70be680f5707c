package io.merapi.scheduler.facts.podgroup;

import io.merapi.api.Keys;
import io.merapi.api.Times;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.PodGroupStatus;
import io.merapi.scheduler.facts.parsing.AnnotationParser;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A PodGroup's status, with the annotations that the scheduler writes along with it. It is used both for what the watch
 * shows and for what is to be written. The phase is null only for a group that has no status yet.
 */
public record PodGroupStatusFacts(
        @Nullable PodGroupPhase phase,
        int running,
        int succeeded,
        int failed,
        List<Condition> conditions,
        @Nullable HoldAnnotation hold,
        @Nullable Instant expectedStart,
        @Nullable Instant reclaimAfter,
        GpuChoiceAnnotation gpus,
        @Nullable StartedWithAnnotation startedWith,
        @Nullable RunTimeRecord runTime,
        @Nullable String history) {
    public static final PodGroupStatusFacts NONE = new PodGroupStatusFacts(
            null, 0, 0, 0, List.of(), null, null, null, GpuChoiceAnnotation.NONE, null, null, null);

    /** Clamps the estimate to a time that can be written, so that the status equals what the watch brings back. */
    public PodGroupStatusFacts {
        expectedStart = expectedStart == null ? null : Times.clamp(expectedStart);
        reclaimAfter = reclaimAfter == null ? null : Times.clamp(reclaimAfter);
    }

    /**
     * A condition whose status is True. Its {@code toString} is hashed into the stored {@code transitionID}, so
     * renaming anything here changes those IDs.
     */
    public record Condition(String type, String reason, String message, Instant since) {
        public boolean equalsIgnoringTime(Condition other) {
            return type.equals(other.type) && reason.equals(other.reason) && message.equals(other.message);
        }
    }

    public boolean hasReason(String reason) {
        return conditions.stream().anyMatch(condition -> condition.reason().equals(reason));
    }

    public static PodGroupStatusFacts of(@Nullable PodGroupStatus status, Map<String, String> annotations) {
        if (status == null) {
            return NONE;
        }
        return new PodGroupStatusFacts(
                PodGroupPhase.of(status.phase()).orElse(null),
                status.running(),
                status.succeeded(),
                status.failed(),
                status.conditions().stream()
                        .map(condition -> new Condition(
                                WireValues.textOr(condition.type(), ""),
                                WireValues.textOr(condition.reason(), ""),
                                WireValues.textOr(condition.message(), ""),
                                WireValues.timeOrEpoch(condition.lastTransitionTime())))
                        .toList(),
                HoldAnnotation.of(annotations.get(Keys.HOLD)),
                AnnotationParser.time(annotations.get(Keys.ESTIMATED_START)),
                AnnotationParser.time(annotations.get(Keys.RECLAIM_AFTER)),
                GpuChoiceAnnotation.fromAnnotation(annotations.get(Keys.GPU_CHOICE)),
                StartedWithAnnotation.of(annotations.get(Keys.STARTED_WITH)),
                RunTimeRecord.fromAnnotation(annotations.get(Keys.RUN_TIME)),
                annotations.get(Keys.HISTORY));
    }
}

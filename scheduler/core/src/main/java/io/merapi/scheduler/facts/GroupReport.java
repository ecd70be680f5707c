package io.merapi.scheduler.facts;

import io.merapi.api.Keys;
import io.merapi.api.Times;
import io.merapi.api.Wire;
import io.merapi.api.gpu.GpuChoice;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.PodGroupStatus;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A PodGroup's status, and the annotations that are ours to write. The phase is null only in one that was read before anything had been written. */
public record GroupReport(
        @Nullable PodGroupPhase phase,
        int running,
        int succeeded,
        int failed,
        List<Condition> conditions,
        @Nullable HoldNote hold,
        @Nullable Instant expectedStart,
        GpuChoice gpus,
        @Nullable StartedWith startedWith) {
    public static final GroupReport NONE = new GroupReport(null, 0, 0, 0, List.of(), null, null, GpuChoice.NONE, null);

    /** Estimates can add up to a start that cannot be written, and the report must equal what is read back. */
    public GroupReport {
        expectedStart = expectedStart == null ? null : Times.clamp(expectedStart);
    }

    public record Condition(String type, String reason, String message, Instant since) {
        public boolean saysTheSameAs(Condition other) {
            return type.equals(other.type) && reason.equals(other.reason) && message.equals(other.message);
        }
    }

    public boolean says(String reason) {
        return conditions.stream().anyMatch(condition -> condition.reason().equals(reason));
    }

    static GroupReport of(@Nullable PodGroupStatus status, Map<String, String> annotations) {
        if (status == null) {
            return NONE;
        }
        return new GroupReport(
                PodGroupPhase.of(status.phase()).orElse(null),
                status.running(),
                status.succeeded(),
                status.failed(),
                status.conditions().stream()
                        .map(condition -> new Condition(
                                Wire.text(condition.type(), ""),
                                Wire.text(condition.reason(), ""),
                                Wire.text(condition.message(), ""),
                                Wire.instant(condition.lastTransitionTime())))
                        .toList(),
                HoldNote.of(annotations.get(Keys.HOLD)),
                Hints.time(annotations.get(Keys.ESTIMATED_START)),
                GpuChoice.fromAnnotation(annotations.get(Keys.GPU_CHOICE)),
                StartedWith.of(annotations.get(Keys.STARTED_WITH)));
    }
}

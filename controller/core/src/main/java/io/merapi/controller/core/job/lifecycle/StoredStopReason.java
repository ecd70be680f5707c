package io.merapi.controller.core.job.lifecycle;

import io.merapi.api.WireValues;
import io.merapi.api.batch.JobState;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Remembers why a job was stopped or restarted. That is normally the reason and message of its status. While those
 * report a lost pod instead, it is saved in status.controlledResources.
 */
final class StoredStopReason {
    /** In status.controlledResources, as "Reason: message". Stored jobs depend on its spelling and its format. */
    private static final String KEY = "merapi.io/cause";

    private static final String SEPARATOR = ": ";

    private StoredStopReason() {}

    static Optional<StatusReason> read(JobSnapshot snapshot) {
        String[] kept =
                snapshot.status().controlledResources().getOrDefault(KEY, "").split(SEPARATOR, 2);
        if (kept.length == 2) {
            return Optional.of(StatusReason.of(kept[0], kept[1]));
        }
        JobState state = snapshot.state();
        return Optional.ofNullable(state.reason())
                .filter(reason -> !reason.isEmpty())
                .map(reason -> StatusReason.of(reason, WireValues.textOr(state.message(), "")));
    }

    /** A null reason removes the entry. */
    static void writeTo(Map<String, String> controlledResources, @Nullable StatusReason statusReason) {
        controlledResources.compute(
                KEY,
                (_, _) -> statusReason == null ? null : statusReason.reason() + SEPARATOR + statusReason.message());
    }
}

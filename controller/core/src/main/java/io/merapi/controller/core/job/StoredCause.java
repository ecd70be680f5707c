package io.merapi.controller.core.job;

import io.merapi.api.Wire;
import io.merapi.api.batch.JobState;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Why a job was stopped or restarted. That is normally the reason and message in its status. While those tell of a lost pod that holds
 * the job up, it is kept in the record.
 */
final class StoredCause {
    /** In status.controlledResources, as "Reason: message". Stored jobs depend on its spelling and its format. */
    private static final String KEY = "merapi.io/cause";

    private static final String SEPARATOR = ": ";

    private StoredCause() {}

    static Optional<Cause> of(JobView view) {
        String[] kept =
                view.status().controlledResources().getOrDefault(KEY, "").split(SEPARATOR, 2);
        if (kept.length == 2) {
            return Optional.of(Cause.of(kept[0], kept[1]));
        }
        JobState state = view.state();
        return Optional.ofNullable(state.reason())
                .filter(reason -> !reason.isEmpty())
                .map(reason -> Cause.of(reason, Wire.text(state.message(), "")));
    }

    /** Null removes it from the record. */
    static void keep(Map<String, String> record, @Nullable Cause cause) {
        record.compute(KEY, (_, _) -> cause == null ? null : cause.reason() + SEPARATOR + cause.message());
    }
}

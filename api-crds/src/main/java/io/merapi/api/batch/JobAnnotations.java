package io.merapi.api.batch;

import io.merapi.api.GoDurations;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Parses and validates the annotations of a job that the controller acts on. */
public final class JobAnnotations {
    private JobAnnotations() {}

    /** The error message for each malformed annotation, by its key. */
    public static Map<String, String> errors(Map<String, String> annotations) {
        var errors = new TreeMap<String, String>();
        for (String key : List.of(Keys.SUSPEND, Keys.FORCE_DELETE_LOST_PODS)) {
            String value = annotations.getOrDefault(key, "false");
            if (!value.equals("true") && !value.equals("false")) {
                errors.put(key, WireValues.quote(value) + " is neither \"true\" nor \"false\"");
            }
        }
        String deadline = annotations.get(Keys.ACTIVE_DEADLINE);
        if (deadline != null && activeDeadline(deadline).isEmpty()) {
            errors.put(
                    Keys.ACTIVE_DEADLINE,
                    WireValues.quote(deadline) + " is not a duration above 0, such as 90s or 1h30m");
        }
        if (annotations.getOrDefault(Keys.RETRY, "").length() > CancelAndRetry.MAX_RETRY_LENGTH) {
            errors.put(Keys.RETRY, "has more than " + CancelAndRetry.MAX_RETRY_LENGTH + " characters");
        }
        return errors;
    }

    public static boolean forceDeletesLostPods(Job job) {
        return "true"
                .equals(WireValues.mapOrEmpty(job.getMetadata().getAnnotations())
                        .get(Keys.FORCE_DELETE_LOST_PODS));
    }

    /** Empty if it is absent or malformed. */
    public static Optional<Duration> activeDeadline(@Nullable String value) {
        return GoDurations.positive(value);
    }
}

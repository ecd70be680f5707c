package io.merapi.controller.core.job;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Why a job is in its phase. Messages hold no count that moves as pods come and go.
 *
 * @param warning the reason of the Warning event that goes with it, if it is bad news
 */
record Cause(String reason, String message, @Nullable String warning) {
    static Cause of(String reason, String message) {
        return new Cause(reason, message, null);
    }

    static Cause trouble(String reason, String message) {
        return new Cause(reason, message, reason);
    }

    static String pods(int count) {
        return count + (count == 1 ? " pod" : " pods");
    }

    static String exit(List<Integer> codes) {
        return codes.isEmpty() ? "" : " with exit code " + codes.getFirst();
    }
}

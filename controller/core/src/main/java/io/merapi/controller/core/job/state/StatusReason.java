package io.merapi.controller.core.job.state;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Why a job is in its phase. Messages hold no count that moves as pods come and go.
 *
 * @param warningReason the reason of the Warning event that goes with it, if it is bad news
 */
public record StatusReason(
        String reason, String message, @Nullable String warningReason) {
    public static StatusReason of(String reason, String message) {
        return new StatusReason(reason, message, null);
    }

    public static StatusReason withWarning(String reason, String message) {
        return new StatusReason(reason, message, reason);
    }

    public static String podCountText(int count) {
        return count + (count == 1 ? " pod" : " pods");
    }

    public static String exitCodeText(List<Integer> codes) {
        return codes.isEmpty() ? "" : " with exit code " + codes.getFirst();
    }
}

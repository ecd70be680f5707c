package io.merapi.controller.core.job.state;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The reason and message of a job's status.state. A message never has a count that changes as pods come and go, since
 * each change would cost a write.
 *
 * @param warningReason the reason of the Warning event to record with it, or null for none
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

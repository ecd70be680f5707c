package io.merapi.scheduler.prebind.dra.cel;

import org.jspecify.annotations.Nullable;

/**
 * The result of running a selector on a device. {@code failure} is null unless the selector could not be evaluated.
 */
public record SelectorResult(boolean matches, @Nullable String failure) {
    public static final SelectorResult MATCH = new SelectorResult(true, null);
    static final SelectorResult NO_MATCH = new SelectorResult(false, null);

    public static SelectorResult failed(String cause) {
        return new SelectorResult(false, cause);
    }
}

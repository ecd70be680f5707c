package io.merapi.scheduler.prebind.dra.cel;

import org.jspecify.annotations.Nullable;

/** What a selector makes of a device. The failure is null unless it could not be evaluated. */
public record SelectorResult(boolean matches, @Nullable String failure) {
    public static final SelectorResult MATCH = new SelectorResult(true, null);
    static final SelectorResult NO_MATCH = new SelectorResult(false, null);

    public static SelectorResult failed(String cause) {
        return new SelectorResult(false, cause);
    }
}

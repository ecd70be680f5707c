package io.merapi.sandbox;

import io.merapi.api.GoDurations;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ConditionTimeoutException;

/** Waits on conditions. */
public final class Patience {
    /** Long enough for a busy machine: only a failure waits this long. */
    public static final Duration STARTUP = Duration.ofMinutes(3);

    private static final Duration POLL = Duration.ofMillis(100);

    private Patience() {}

    public static ConditionFactory upTo(Duration limit) {
        return Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(POLL)
                .atMost(limit);
    }

    /** Whether the condition came true in time. */
    public static boolean within(Duration limit, Callable<Boolean> condition) {
        return within(limit, POLL, condition);
    }

    public static boolean within(Duration limit, Duration poll, Callable<Boolean> condition) {
        try {
            upTo(limit).pollInterval(poll).until(condition);
            return true;
        } catch (ConditionTimeoutException e) {
            return false;
        }
    }

    public static void until(String expectation, Callable<Boolean> condition) {
        if (!within(STARTUP, condition)) {
            throw new SandboxException("waited " + GoDurations.format(STARTUP) + " in vain for " + expectation);
        }
    }
}

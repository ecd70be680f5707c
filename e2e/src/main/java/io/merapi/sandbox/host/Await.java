package io.merapi.sandbox.host;

import io.merapi.api.GoDurations;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ConditionTimeoutException;

/** Polls a condition with Awaitility, every 100 ms unless told otherwise. */
public final class Await {
    /** Generous, so that a busy machine does not cause a failure. A wait ends as soon as its condition holds. */
    public static final Duration STARTUP_TIMEOUT = Duration.ofMinutes(3);

    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

    private Await() {}

    public static ConditionFactory atMost(Duration limit) {
        return Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(POLL_INTERVAL)
                .atMost(limit);
    }

    /** Returns false, instead of throwing, if the time runs out. */
    public static boolean isTrueWithin(Duration limit, Callable<Boolean> condition) {
        return isTrueWithin(limit, POLL_INTERVAL, condition);
    }

    public static boolean isTrueWithin(Duration limit, Duration poll, Callable<Boolean> condition) {
        try {
            atMost(limit).pollInterval(poll).until(condition);
            return true;
        } catch (ConditionTimeoutException e) {
            return false;
        }
    }

    public static void until(String expectation, Callable<Boolean> condition) {
        if (!isTrueWithin(STARTUP_TIMEOUT, condition)) {
            throw new SandboxException("waited " + GoDurations.format(STARTUP_TIMEOUT) + " in vain for " + expectation);
        }
    }
}

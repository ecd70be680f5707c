package io.merapi.client.runtime;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Halts the process when an {@link Error} ends one of its threads. Otherwise a process whose watch has died would keep
 * its Lease and report itself ready.
 */
public final class FatalErrorHandler {
    private static final Logger LOG = LoggerFactory.getLogger(FatalErrorHandler.class);

    private FatalErrorHandler() {}

    public static void install() {
        Thread.setDefaultUncaughtExceptionHandler(FatalErrorHandler::handle);
    }

    /** Call this from a task whose executor would swallow the failure. */
    public static void handle(Thread thread, Throwable failure) {
        try {
            LOG.error("The thread {} failed", thread.getName(), failure);
        } finally {
            if (failure instanceof Error) {
                Runtime.getRuntime().halt(1);
            }
        }
    }
}

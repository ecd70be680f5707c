package io.merapi.client.runtime;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends the process when an {@link Error} ends a thread. It would otherwise live on, ready and deaf, with its lease. */
public final class FatalErrorHandler {
    private static final Logger LOG = LoggerFactory.getLogger(FatalErrorHandler.class);

    private FatalErrorHandler() {}

    public static void install() {
        Thread.setDefaultUncaughtExceptionHandler(FatalErrorHandler::handle);
    }

    /** For a task whose executor would keep the failure to itself. */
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

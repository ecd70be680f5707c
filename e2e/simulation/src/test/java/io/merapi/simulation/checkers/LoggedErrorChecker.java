package io.merapi.simulation.checkers;

import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import org.jboss.logmanager.LogContext;

/**
 * Fails the run if a service logs an error. In production a service logs what it did not expect and carries on, which
 * would hide a bug here.
 */
public final class LoggedErrorChecker extends Handler {

    /** A strong reference, since the logger would otherwise be garbage collected together with its settings. */
    private static final org.jboss.logmanager.Logger SERVICES_LOGGER =
            LogContext.getLogContext().getLogger("io.merapi");

    private static final ThreadLocal<LogRecord> FIRST_ERROR = new ThreadLocal<>();

    /** Starts to collect the errors that this thread logs. */
    public static void install() {
        FIRST_ERROR.remove();
        SERVICES_LOGGER.setLevel(Level.SEVERE);
        SERVICES_LOGGER.setUseParentHandlers(false);
        SERVICES_LOGGER.setHandlers(new Handler[] {new LoggedErrorChecker()});
    }

    public static void check() {
        LogRecord error = FIRST_ERROR.get();
        if (error != null) {
            throw new AssertionError("an error was logged: " + error.getMessage(), error.getThrown());
        }
    }

    @Override
    public void publish(LogRecord error) {
        if (FIRST_ERROR.get() == null) {
            FIRST_ERROR.set(error);
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}

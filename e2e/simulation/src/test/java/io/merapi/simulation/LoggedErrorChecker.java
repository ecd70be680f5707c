package io.merapi.simulation;

import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import org.jboss.logmanager.LogContext;

/** The services log what they did not expect and carry on. In a simulation that ends the run. */
final class LoggedErrorChecker extends Handler {

    /** Held, or the settings would be collected with it. */
    private static final org.jboss.logmanager.Logger SERVICES_LOGGER =
            LogContext.getLogContext().getLogger("io.merapi");

    private static final ThreadLocal<LogRecord> FIRST_ERROR = new ThreadLocal<>();

    /** From now on, for this thread. */
    static void install() {
        FIRST_ERROR.remove();
        SERVICES_LOGGER.setLevel(Level.SEVERE);
        SERVICES_LOGGER.setUseParentHandlers(false);
        SERVICES_LOGGER.setHandlers(new Handler[] {new LoggedErrorChecker()});
    }

    static void check() {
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

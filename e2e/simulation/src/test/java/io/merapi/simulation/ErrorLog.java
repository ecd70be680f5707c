package io.merapi.simulation;

import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import org.jboss.logmanager.LogContext;

/** The services log what they did not expect and carry on. In a simulation that ends the run. */
final class ErrorLog extends Handler {

    /** Held, or the settings would be collected with it. */
    private static final org.jboss.logmanager.Logger SERVICES =
            LogContext.getLogContext().getLogger("io.merapi");

    private static final ThreadLocal<LogRecord> FIRST = new ThreadLocal<>();

    /** From now on, for this thread. */
    static void listen() {
        FIRST.remove();
        SERVICES.setLevel(Level.SEVERE);
        SERVICES.setUseParentHandlers(false);
        SERVICES.setHandlers(new Handler[] {new ErrorLog()});
    }

    static void inspect() {
        LogRecord error = FIRST.get();
        if (error != null) {
            throw new AssertionError("an error was logged: " + error.getMessage(), error.getThrown());
        }
    }

    @Override
    public void publish(LogRecord error) {
        if (FIRST.get() == null) {
            FIRST.set(error);
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}

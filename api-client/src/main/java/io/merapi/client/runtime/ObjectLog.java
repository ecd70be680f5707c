package io.merapi.client.runtime;

import io.merapi.api.ObjectRef;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;
import org.slf4j.event.Level;

/**
 * Logs lines about the objects of one kind, as {@code Job team-a/train: text}. The MDC keys {@code namespace} and
 * {@code name} carry the same object, so that JSON logs can be filtered by it.
 */
public final class ObjectLog {
    private final Logger logger;
    private final String kind;

    private ObjectLog(Logger logger, String kind) {
        this.logger = logger;
        this.kind = kind;
    }

    /** {@code source} names the logger. */
    public static ObjectLog of(Class<?> source, String kind) {
        return of(LoggerFactory.getLogger(source), kind);
    }

    public static ObjectLog of(Logger logger, String kind) {
        return new ObjectLog(logger, kind);
    }

    public boolean isDebugEnabled() {
        return logger.isDebugEnabled();
    }

    public void debug(ObjectRef object, String text) {
        log(Level.DEBUG, object, text);
    }

    public void info(ObjectRef object, String text) {
        log(Level.INFO, object, text);
    }

    public void warn(ObjectRef object, String text) {
        log(Level.WARN, object, text);
    }

    private void log(Level level, ObjectRef object, String text) {
        if (!logger.isEnabledForLevel(level)) {
            return;
        }
        String line = oneLine(kind + " " + object + ": " + text);
        try (var _ = MDC.putCloseable("namespace", object.namespace());
                var _ = MDC.putCloseable("name", object.name())) {
            switch (level) {
                case WARN -> logger.warn("{}", line);
                case INFO -> logger.info("{}", line);
                default -> logger.debug("{}", line);
            }
        }
    }

    /**
     * Escapes line breaks and other control characters, so that text from a user's object cannot pass for a log line of
     * its own.
     */
    public static String oneLine(String text) {
        var line = new StringBuilder(text.length());
        for (int index = 0; index < text.length(); index++) {
            char character = text.charAt(index);
            int type = Character.getType(character);
            if (type == Character.CONTROL
                    || type == Character.LINE_SEPARATOR
                    || type == Character.PARAGRAPH_SEPARATOR) {
                line.append("\\u%04x".formatted((int) character));
            } else {
                line.append(character);
            }
        }
        return line.toString();
    }
}

package io.merapi.controller.wiring;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.ILoggerFactory;
import org.slf4j.IMarkerFactory;
import org.slf4j.Marker;
import org.slf4j.event.EventRecordingLogger;
import org.slf4j.event.Level;
import org.slf4j.helpers.BasicMDCAdapter;
import org.slf4j.helpers.BasicMarkerFactory;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.SubstituteLogger;
import org.slf4j.spi.MDCAdapter;
import org.slf4j.spi.SLF4JServiceProvider;

/** The SLF4J provider of this module's tests. It records each line with its level and MDC. */
public final class RecordingLogProvider implements SLF4JServiceProvider {
    record LogLine(Level level, String text, Map<String, String> mdc) {}

    static final List<LogLine> LINES = new CopyOnWriteArrayList<>();

    private final MDCAdapter mdc = new BasicMDCAdapter();

    @Override
    public ILoggerFactory getLoggerFactory() {
        return _ -> new RecordingLogger();
    }

    @Override
    public IMarkerFactory getMarkerFactory() {
        return new BasicMarkerFactory();
    }

    @Override
    public MDCAdapter getMDCAdapter() {
        return mdc;
    }

    @Override
    public String getRequestedApiVersion() {
        return "2.0";
    }

    @Override
    public void initialize() {}

    /** Has every level enabled, like the logger that it extends. */
    @SuppressWarnings("serial")
    private final class RecordingLogger extends EventRecordingLogger {
        RecordingLogger() {
            super(new SubstituteLogger("test", null, true), null);
        }

        @Override
        protected void handleNormalizedLoggingCall(
                Level level, Marker marker, String pattern, Object[] arguments, Throwable cause) {
            LINES.add(new LogLine(
                    level, MessageFormatter.basicArrayFormat(pattern, arguments), mdc.getCopyOfContextMap()));
        }
    }
}

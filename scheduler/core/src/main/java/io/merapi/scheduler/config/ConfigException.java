package io.merapi.scheduler.config;

import io.merapi.api.WireValues;

/** A configuration that is refused. The message starts with the line at fault. */
public final class ConfigException extends RuntimeException {
    /** A message may quote the file. */
    static final int MAX_MESSAGE_LENGTH = 500;

    ConfigException(int line, String problem) {
        super("line " + line + ": " + WireValues.truncate(problem, MAX_MESSAGE_LENGTH));
    }
}

package io.merapi.scheduler.config;

import io.merapi.api.WireValues;

/** The configuration file is invalid. The message starts with the line number. */
public final class ConfigException extends RuntimeException {
    /** Messages are cut to this length, because they may quote text of any length from the file. */
    static final int MAX_MESSAGE_LENGTH = 500;

    ConfigException(int line, String problem) {
        super("line " + line + ": " + WireValues.truncate(problem, MAX_MESSAGE_LENGTH));
    }
}

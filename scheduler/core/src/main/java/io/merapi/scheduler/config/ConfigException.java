package io.merapi.scheduler.config;

/** A configuration that is refused. The message starts with the line at fault. */
public final class ConfigException extends RuntimeException {
    ConfigException(int line, String problem) {
        super("line " + line + ": " + problem);
    }
}

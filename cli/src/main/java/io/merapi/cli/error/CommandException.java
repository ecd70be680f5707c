package io.merapi.cli.error;

/** Ends a command with exit code 1. The user sees only its message. */
public class CommandException extends RuntimeException {
    public CommandException(String message) {
        super(message);
    }

    public CommandException(String message, Throwable cause) {
        super(message, cause);
    }
}

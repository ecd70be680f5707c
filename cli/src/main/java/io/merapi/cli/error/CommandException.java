package io.merapi.cli.error;

/** Ends a command. Its message is all that the user sees. */
public class CommandException extends RuntimeException {
    public CommandException(String message) {
        super(message);
    }

    public CommandException(String message, Throwable cause) {
        super(message, cause);
    }
}

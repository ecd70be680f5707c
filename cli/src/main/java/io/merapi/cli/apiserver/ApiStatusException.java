package io.merapi.cli.apiserver;

import io.merapi.cli.error.CommandException;

/** The API server's answer to a request that it did not carry out. */
public final class ApiStatusException extends CommandException {
    private final int status;

    ApiStatusException(int status, String message) {
        super(message);
        this.status = status;
    }

    public boolean isForbidden() {
        return status == 403;
    }

    public boolean isNotFound() {
        return status == 404;
    }

    /** Whether the server is busy, or is starting. */
    public boolean isTransient() {
        return status == 429 || status >= 500;
    }
}

package io.merapi.cli.apiserver;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;

/** An error response of the API server, with its HTTP status. */
public final class ApiStatusException extends CommandException {
    private final int status;

    private ApiStatusException(int status, String message) {
        super(message);
        this.status = status;
    }

    /** The body is usually a Status object, but a proxy or a server without the CRDs answers in plain text. */
    static ApiStatusException of(int status, String body) {
        if (status == 401) {
            return new ApiStatusException(status, "the API server does not accept the kubeconfig's credentials");
        }
        try {
            String message = Json.MAPPER.readTree(body).path("message").asText(body);
            return new ApiStatusException(status, status == 403 ? ShippedRoles.withAdvice(message) : message);
        } catch (JsonProcessingException e) {
            return new ApiStatusException(
                    status,
                    "the API server answered " + status + ": " + WireValues.truncate(body.strip(), 200)
                            + (status == 404 ? "; is Merapi installed?" : ""));
        }
    }

    public boolean isForbidden() {
        return status == 403;
    }

    public boolean isNotFound() {
        return status == 404;
    }

    public boolean isConflict() {
        return status == 409;
    }

    /** Whether a resourceVersion is too old to watch or list from. */
    public boolean isGone() {
        return status == 410;
    }

    /** Whether a retry may succeed, because the server is overloaded or starting. */
    public boolean isTransient() {
        return status == 429 || status >= 500;
    }
}

package io.merapi.client;

import com.fasterxml.jackson.core.JsonProcessingException;
import io.merapi.api.Json;
import java.io.UncheckedIOException;

/** The API server's answer, or with status 0, the cause of there being none. */
public record Reply(int status, String body) {
    static Reply none(String cause) {
        return new Reply(0, cause);
    }

    public boolean ok() {
        return status / 100 == 2;
    }

    public boolean notFound() {
        return status == 404;
    }

    public boolean conflict() {
        return status == 409;
    }

    /** The same request may yet succeed. Unless it was throttled, it may also have taken effect already. */
    public boolean transientFailure() {
        return status == 0 || status == 401 || status == 429 || status >= 500;
    }

    /** The cause of a failure, in the server's words. */
    public String message() {
        try {
            return Json.MAPPER.readTree(body).path("message").asText("HTTP " + status);
        } catch (JsonProcessingException e) {
            return body.strip();
        }
    }

    public <T> T as(Class<T> type) {
        try {
            return Json.MAPPER.readValue(body, type);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}

package io.merapi.client.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.client.protobuf.ProtobufReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;

/** The API server's response, in JSON or protobuf. Status 0 means that there was none, and the body then says why. */
public final class Reply {
    private final int status;
    private final byte[] bytes;

    Reply(int status, byte[] bytes) {
        this.status = status;
        this.bytes = bytes;
    }

    public Reply(int status, String body) {
        this(status, body.getBytes(UTF_8));
    }

    public static Reply noResponse(String cause) {
        return new Reply(0, cause);
    }

    /** The message of an exception, or its class if it has none. */
    public static String describe(Throwable failure) {
        return Objects.requireNonNullElse(
                failure.getMessage(), failure.getClass().getSimpleName());
    }

    public int status() {
        return status;
    }

    /** The body as text. It is JSON for a GET, and for a write that asked {@link Request#withFullReply}. */
    public String body() {
        return new String(bytes, UTF_8);
    }

    public byte[] bytes() {
        return bytes;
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

    /** Whether the same request may succeed later. Unless the status is 429, it may also have taken effect already. */
    public boolean transientFailure() {
        return status == 0 || status == 401 || status == 429 || status >= 500;
    }

    /** The message of a failure's Status object. */
    public String message() {
        try {
            return WireValues.textOr(text("/message", 3), "HTTP " + status);
        } catch (IOException e) {
            return body().strip();
        }
    }

    /** The reason of a failure's Status object, such as AlreadyExists, or empty. */
    public String reason() {
        return textOrEmpty("/reason", 4);
    }

    /** The resourceVersion of the object that was written, or empty. */
    public String version() {
        return textOrEmpty("/metadata/resourceVersion", 1, 6);
    }

    /** Whether the object that was read is the one with this UID, and is not being deleted. The reply must be JSON. */
    public boolean showsLiveObject(String uid) {
        try {
            JsonNode metadata = Json.MAPPER.readTree(bytes).path("metadata");
            return metadata.path("uid").asText().equals(uid) && !metadata.hasNonNull("deletionTimestamp");
        } catch (IOException e) {
            return false;
        }
    }

    private String textOrEmpty(String pointer, int... fields) {
        try {
            return text(pointer, fields);
        } catch (IOException e) {
            return "";
        }
    }

    /**
     * Reads one string, by its JSON pointer or by its path of protobuf field numbers, whichever the body's encoding
     * needs.
     */
    private String text(String pointer, int... fields) throws IOException {
        var message = new ProtobufReader(bytes);
        if (!message.isEnvelope()) {
            return Json.MAPPER.readTree(bytes).at(pointer).asText("");
        }
        message = message.unwrapEnvelope();
        for (int depth = 0; depth < fields.length - 1; depth++) {
            message = message.message(fields[depth]);
        }
        return message.string(fields[fields.length - 1]);
    }

    /** Parses the body, which must be JSON. */
    public <T> T as(Class<T> type) {
        try {
            return Json.MAPPER.readValue(bytes, type);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String toString() {
        return ok() ? "HTTP " + status : message();
    }
}

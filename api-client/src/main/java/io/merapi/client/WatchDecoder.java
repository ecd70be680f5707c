package io.merapi.client;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns list items and watch events into calls of a listener. It keeps only which objects exist. */
final class WatchDecoder<T extends HasMetadata> {
    private static final Logger LOG = LoggerFactory.getLogger(WatchDecoder.class);

    /** The version to resume from is no longer kept, so only a new list will do. */
    static final class Expired extends IOException {
        Expired(String message) {
            super(message);
        }
    }

    private final Class<T> kind;
    private final ObjectReader reader;
    private final WatchListener<T> listener;
    private final Map<String, ObjectRef> present = new HashMap<>();
    private Set<String> unlisted = new HashSet<>();

    WatchDecoder(Class<T> kind, WatchListener<T> listener) {
        this.kind = kind;
        this.reader = Json.MAPPER.readerFor(kind);
        this.listener = listener;
    }

    void beginList() {
        unlisted = new HashSet<>(present.keySet());
    }

    /** Delivers one page, and returns the list's metadata. */
    JsonNode page(String json) throws IOException {
        JsonNode page = Json.MAPPER.readTree(json);
        for (JsonNode item : page.path("items")) {
            deliver(item, false);
        }
        return page.path("metadata");
    }

    void endList() {
        for (String key : unlisted) {
            deleted(requireNonNull(present.remove(key)), null);
        }
        unlisted = new HashSet<>();
        listener.listed();
    }

    /** Delivers one event, and returns the version to resume from. */
    String event(byte[] line) throws IOException {
        JsonNode event = Json.MAPPER.readTree(line);
        JsonNode object = event.path("object");
        switch (event.path("type").asText()) {
            case "ADDED", "MODIFIED" -> deliver(object, false);
            case "DELETED" -> deliver(object, true);
            case "BOOKMARK" -> {}
            default -> {
                String message = object.path("message").asText();
                // 504 says that our version is ahead of the server's, as after a restore from backup.
                int code = object.path("code").asInt();
                throw code == 410 || code == 504 ? new Expired(message) : new IOException(message);
            }
        }
        return object.path("metadata").path("resourceVersion").asText();
    }

    private void deliver(JsonNode json, boolean gone) {
        JsonNode metadata = json.path("metadata");
        var ref = new ObjectRef(
                metadata.path("namespace").asText(),
                metadata.path("name").asText(),
                metadata.path("uid").asText());
        unlisted.remove(ref.key());
        ObjectRef before = gone ? present.remove(ref.key()) : present.put(ref.key(), ref);
        if (before != null && !before.equals(ref)) {
            deleted(before, null);
        }
        T object = read(ref, json);
        if (gone) {
            deleted(ref, object);
        } else if (object != null) {
            guard(ref, () -> listener.changed(object));
        }
    }

    private @Nullable T read(ObjectRef ref, JsonNode json) {
        try {
            return reader.readValue(json);
        } catch (IOException e) {
            LOG.warn("{} {} is set aside until it changes: {}", kind.getSimpleName(), ref, e.getMessage());
            return null;
        }
    }

    private void deleted(ObjectRef ref, @Nullable T last) {
        guard(ref, () -> listener.deleted(ref, last));
    }

    /** One bad object harms only itself. */
    private void guard(ObjectRef ref, Runnable call) {
        try {
            call.run();
        } catch (RuntimeException e) {
            LOG.error("{} {} could not be handled", kind.getSimpleName(), ref, e);
        }
    }
}

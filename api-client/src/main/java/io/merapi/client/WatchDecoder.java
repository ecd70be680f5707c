package io.merapi.client;

import static java.util.Objects.requireNonNull;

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
final class WatchDecoder<T> {
    private static final Logger LOG = LoggerFactory.getLogger(WatchDecoder.class);

    private final String kind;
    private final Encoding<T> encoding;
    private final WatchListener<T> listener;
    private final Map<String, ObjectRef> present = new HashMap<>();
    private Set<String> unlisted = new HashSet<>();

    WatchDecoder(String kind, Encoding<T> encoding, WatchListener<T> listener) {
        this.kind = kind;
        this.encoding = encoding;
        this.listener = listener;
    }

    void beginList() {
        unlisted = new HashSet<>(present.keySet());
    }

    /** Delivers one page. */
    Encoding.Page<T> page(byte[] body) throws IOException {
        Encoding.Page<T> page = encoding.page(body);
        page.items().forEach(item -> deliver(item, false));
        return page;
    }

    void endList() {
        for (String key : unlisted) {
            deleted(requireNonNull(present.remove(key)), null);
        }
        unlisted = new HashSet<>();
        listener.listed();
    }

    /** Delivers one event, and returns the version to resume from. */
    String event(byte[] bytes) throws IOException {
        Encoding.Event<T> event = encoding.event(bytes);
        switch (event.type()) {
            case "ADDED", "MODIFIED" -> deliver(event.item(), false);
            case "DELETED" -> deliver(event.item(), true);
            case "BOOKMARK" -> {}
            default -> throw new IOException("an event has the unknown type " + event.type());
        }
        return event.item().version();
    }

    private void deliver(Encoding.Item<T> item, boolean gone) {
        ObjectRef ref = item.ref();
        String key = ref.key();
        unlisted.remove(key);
        ObjectRef before = gone ? present.remove(key) : present.put(key, ref);
        if (before != null && !before.equals(ref)) {
            deleted(before, null);
        }
        T object = item.object();
        if (gone) {
            deleted(ref, object);
        } else if (object != null) {
            guard(ref, () -> listener.changed(object));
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
            LOG.error("{} {} could not be handled", kind, ref, e);
        }
    }
}

package io.merapi.client.watch;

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

/**
 * Turns list pages and watch events into calls of a {@link WatchListener}.
 *
 * <p>It keeps the UID of every object, so that after a new list it can report the objects that were deleted, or deleted
 * and created again, in the meantime. fabric8's {@code ProcessorStore} reports the second case as one update; we know
 * of no upstream issue. This bookkeeping can go when an informer reports it as a deletion and an addition.
 */
final class WatchEventDispatcher<T> {
    private static final Logger LOG = LoggerFactory.getLogger(WatchEventDispatcher.class);

    private final String kind;
    private final WatchDecoding<T> decoding;
    private final WatchListener<T> listener;
    private final Map<String, ObjectRef> knownObjects = new HashMap<>();
    private Set<String> notYetListed = new HashSet<>();

    WatchEventDispatcher(String kind, WatchDecoding<T> decoding, WatchListener<T> listener) {
        this.kind = kind;
        this.decoding = decoding;
        this.listener = listener;
    }

    void beginList() {
        notYetListed = new HashSet<>(knownObjects.keySet());
    }

    WatchDecoding.ListPage<T> dispatchPage(byte[] body) throws IOException {
        WatchDecoding.ListPage<T> page = decoding.decodePage(body);
        page.items().forEach(item -> deliver(item, false));
        return page;
    }

    void endList() {
        for (String key : notYetListed) {
            deleted(requireNonNull(knownObjects.remove(key)), null);
        }
        notYetListed = new HashSet<>();
        listener.listed();
    }

    /** Delivers one event, and returns the resourceVersion to resume from. */
    String dispatchEvent(byte[] bytes) throws IOException {
        WatchDecoding.WatchEvent<T> event = decoding.decodeEvent(bytes);
        switch (event.type()) {
            case "ADDED", "MODIFIED" -> deliver(event.item(), false);
            case "DELETED" -> deliver(event.item(), true);
            case "BOOKMARK" -> {}
            default -> throw new IOException("an event has the unknown type " + event.type());
        }
        return event.item().version();
    }

    private void deliver(WatchDecoding.DecodedObject<T> item, boolean isDeleted) {
        ObjectRef ref = item.ref();
        String key = ref.key();
        notYetListed.remove(key);
        ObjectRef before = isDeleted ? knownObjects.remove(key) : knownObjects.put(key, ref);
        if (before != null && !before.equals(ref)) {
            deleted(before, null);
        }
        T object = item.object();
        if (isDeleted) {
            deleted(ref, object);
        } else if (object != null) {
            callListener(ref, () -> listener.changed(object));
        }
    }

    private void deleted(ObjectRef ref, @Nullable T last) {
        callListener(ref, () -> listener.deleted(ref, last));
    }

    /** Catches the listener's exceptions, so that one bad object does not stop the watch. */
    private void callListener(ObjectRef ref, Runnable call) {
        try {
            call.run();
        } catch (RuntimeException e) {
            LOG.error("{} {} could not be handled", kind, ref, e);
        }
    }
}

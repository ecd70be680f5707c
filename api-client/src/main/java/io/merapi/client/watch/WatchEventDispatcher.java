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

/** Turns list items and watch events into calls of a listener. It keeps only which objects exist. */
final class WatchEventDispatcher<T> {
    private static final Logger LOG = LoggerFactory.getLogger(WatchEventDispatcher.class);

    private final String kind;
    private final WatchDecoding<T> watchDecoding;
    private final WatchListener<T> listener;
    private final Map<String, ObjectRef> knownObjects = new HashMap<>();
    private Set<String> notYetListed = new HashSet<>();

    WatchEventDispatcher(String kind, WatchDecoding<T> watchDecoding, WatchListener<T> listener) {
        this.kind = kind;
        this.watchDecoding = watchDecoding;
        this.listener = listener;
    }

    void beginList() {
        notYetListed = new HashSet<>(knownObjects.keySet());
    }

    /** Delivers one page. */
    WatchDecoding.ListPage<T> dispatchPage(byte[] body) throws IOException {
        WatchDecoding.ListPage<T> listPage = watchDecoding.decodePage(body);
        listPage.items().forEach(decodedObject -> deliver(decodedObject, false));
        return listPage;
    }

    void endList() {
        for (String key : notYetListed) {
            deleted(requireNonNull(knownObjects.remove(key)), null);
        }
        notYetListed = new HashSet<>();
        listener.listed();
    }

    /** Delivers one event, and returns the version to resume from. */
    String dispatchEvent(byte[] bytes) throws IOException {
        WatchDecoding.WatchEvent<T> watchEvent = watchDecoding.decodeEvent(bytes);
        switch (watchEvent.type()) {
            case "ADDED", "MODIFIED" -> deliver(watchEvent.item(), false);
            case "DELETED" -> deliver(watchEvent.item(), true);
            case "BOOKMARK" -> {}
            default -> throw new IOException("an event has the unknown type " + watchEvent.type());
        }
        return watchEvent.item().version();
    }

    private void deliver(WatchDecoding.DecodedObject<T> decodedObject, boolean gone) {
        ObjectRef ref = decodedObject.ref();
        String key = ref.key();
        notYetListed.remove(key);
        ObjectRef before = gone ? knownObjects.remove(key) : knownObjects.put(key, ref);
        if (before != null && !before.equals(ref)) {
            deleted(before, null);
        }
        T object = decodedObject.object();
        if (gone) {
            deleted(ref, object);
        } else if (object != null) {
            callListener(ref, () -> listener.changed(object));
        }
    }

    private void deleted(ObjectRef ref, @Nullable T last) {
        callListener(ref, () -> listener.deleted(ref, last));
    }

    /** One bad object harms only itself. */
    private void callListener(ObjectRef ref, Runnable call) {
        try {
            call.run();
        } catch (RuntimeException e) {
            LOG.error("{} {} could not be handled", kind, ref, e);
        }
    }
}

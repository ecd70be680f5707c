package io.merapi.client.watch;

import io.merapi.api.ObjectRef;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Receives the events of one watch, on the watch's own thread. While a call blocks, the watch waits. */
public interface WatchListener<T> {
    /** The object is new, has changed, or was listed again. */
    void changed(T object);

    /**
     * The object was deleted, or no longer matches the selector. An object that is created again under the same name is
     * always reported here first. {@code last} is its final state, or null if the watch missed that.
     */
    void deleted(ObjectRef ref, @Nullable T last);

    /** A whole list has been delivered: once at the start, and again whenever the watch had to relist. */
    default void listed() {}

    /** Tells whether the API server served the kind when it was asked at that {@link System#nanoTime}. */
    default void served(boolean served, long askedAtNanos) {}

    static <T> WatchListener<T> of(Consumer<T> onChange, Consumer<ObjectRef> onDeletion) {
        return new WatchListener<>() {
            @Override
            public void changed(T object) {
                onChange.accept(object);
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable T last) {
                onDeletion.accept(ref);
            }
        };
    }
}

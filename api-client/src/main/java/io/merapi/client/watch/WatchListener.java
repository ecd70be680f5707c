package io.merapi.client.watch;

import io.merapi.api.ObjectRef;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Hears of one kind of object, on the watch's own thread. While a call blocks, the watch waits. */
public interface WatchListener<T> {
    /** The object is new, has changed, or was listed again. */
    void changed(T object);

    /**
     * The object is gone, or has left the selector. An object that is replaced under the same name is always reported here
     * first. {@code last} is its final state, unless the watch missed that.
     */
    void deleted(ObjectRef ref, @Nullable T last);

    /** A whole list has been delivered: first at the start, then whenever the watch had to list again. */
    default void listed() {}

    /** Whether the API server had the kind at all, when it was asked at that {@link System#nanoTime}. */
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

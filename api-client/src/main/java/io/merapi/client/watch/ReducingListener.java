package io.merapi.client.watch;

/**
 * A listener that keeps only some facts of each object. Its two steps are separate so that a caller who delivers one
 * object to many listeners, as {@code merapi why} does in its trials, can reduce the object once.
 */
public interface ReducingListener<T, F> extends WatchListener<T> {
    /** A pure function. */
    F reduce(T object);

    /** Has the same effect as {@link #changed(Object)} with the object that these facts were reduced from. */
    void changed(String uid, F facts);
}

package io.merapi.scheduler.facts;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.ObjectRef;
import java.util.function.Function;

/** A kind to watch, and how its events become facts. Both functions are pure, and never throw. */
public record WatchedKind<T extends HasMetadata, F>(
        Class<T> kind, Function<T, F> onChange, Function<ObjectRef, F> onDeletion) {
    public <G> WatchedKind<T, G> map(Function<? super F, G> wrap) {
        return new WatchedKind<>(kind, onChange.andThen(wrap), onDeletion.andThen(wrap));
    }
}

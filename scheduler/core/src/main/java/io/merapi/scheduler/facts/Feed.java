package io.merapi.scheduler.facts;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.ObjectRef;
import java.util.function.Function;

/** A kind to watch, and how its events become facts. Both functions are pure, and never throw. */
public record Feed<T extends HasMetadata, F>(Class<T> kind, Function<T, F> changed, Function<ObjectRef, F> gone) {
    public <G> Feed<T, G> then(Function<? super F, G> wrap) {
        return new Feed<>(kind, changed.andThen(wrap), gone.andThen(wrap));
    }
}

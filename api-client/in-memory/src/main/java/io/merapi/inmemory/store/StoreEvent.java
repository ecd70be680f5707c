package io.merapi.inmemory.store;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One change to the {@link ObjectStore}.
 *
 * @param before null if the object was created
 * @param object the new version, or the final one if the object was {@code deleted}
 */
public record StoreEvent(
        Instant at, Author author, @Nullable StoredObject before, StoredObject object, boolean deleted) {}

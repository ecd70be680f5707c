package io.merapi.simulation.objects;

import io.merapi.api.MergePatch;
import io.merapi.inmemory.store.Author;
import java.time.Instant;

/**
 * One entry of a run's history.
 *
 * @param before null if the object was created
 * @param object the new version, or the final one if the object was {@code deleted}
 */
public record ObjectChange(Instant at, Author author, ObjectView before, ObjectView object, boolean deleted) {
    @Override
    public String toString() {
        return "%s %s %s %s v%s %s"
                .formatted(
                        at.toString().substring(8),
                        author,
                        deleted ? "deletes" : before == null ? "creates" : "writes",
                        object,
                        object.stored().version(),
                        deleted ? "" : MergePatch.between(before == null ? null : before.json(), object.json()));
    }
}

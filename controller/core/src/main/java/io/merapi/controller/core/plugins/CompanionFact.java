package io.merapi.controller.core.plugins;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.Wire;
import java.util.Optional;

/** What is kept of a {@link Companion} that a job controls. */
public record CompanionFact(Companion.Kind kind, ObjectRef ref, ObjectRef job, String digest, boolean terminating) {
    public static Optional<CompanionFact> of(Companion.Kind kind, ObjectMeta metadata) {
        return Owners.jobOf(metadata)
                .map(job -> new CompanionFact(
                        kind,
                        ObjectRef.of(metadata),
                        job,
                        Wire.map(metadata.getAnnotations()).getOrDefault(Companion.DIGEST, ""),
                        metadata.getDeletionTimestamp() != null));
    }

    public String key() {
        return kind.key(ref.name());
    }
}

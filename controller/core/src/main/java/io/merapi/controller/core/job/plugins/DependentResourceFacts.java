package io.merapi.controller.core.job.plugins;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.WireValues;
import java.util.Optional;

/** The metadata that the controller needs of an existing {@link DependentResource}. */
public record DependentResourceFacts(
        DependentResource.Kind kind, ObjectRef ref, ObjectRef job, String digest, boolean terminating) {
    public static Optional<DependentResourceFacts> of(DependentResource.Kind kind, ObjectMeta metadata) {
        return Owners.jobOf(metadata)
                .map(job -> new DependentResourceFacts(
                        kind,
                        ObjectRef.of(metadata),
                        job,
                        WireValues.mapOrEmpty(metadata.getAnnotations()).getOrDefault(DependentResource.DIGEST, ""),
                        metadata.getDeletionTimestamp() != null));
    }

    public String key() {
        return kind.key(ref.name());
    }
}

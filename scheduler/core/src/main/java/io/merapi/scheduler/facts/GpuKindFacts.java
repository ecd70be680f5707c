package io.merapi.scheduler.facts;

import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.gpu.GpuKindStatus;
import org.jspecify.annotations.Nullable;

/** What the scheduler keeps of a GpuKind. The status is kept so that it is written only when it changes. */
public record GpuKindFacts(
        ObjectRef ref, GpuKindSpec spec, @Nullable GpuKindStatus status) implements Change {
    public static GpuKindFacts of(GpuKind kind) {
        return new GpuKindFacts(ObjectRef.of(kind.getMetadata()), kind.getSpec(), kind.getStatus());
    }
}

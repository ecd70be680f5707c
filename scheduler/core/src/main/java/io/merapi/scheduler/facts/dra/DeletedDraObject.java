package io.merapi.scheduler.facts.dra;

import io.merapi.api.ObjectRef;

/** A DeviceClass, ResourceSlice, ResourceClaim or DeviceTaintRule was deleted. */
public record DeletedDraObject(Kind kind, ObjectRef ref) implements DraFacts {
    /** The kind of the deleted object. */
    public enum Kind {
        CLASS,
        SLICE,
        CLAIM,
        TAINT_RULE
    }
}

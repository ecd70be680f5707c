package io.merapi.scheduler.facts.dra;

import io.merapi.api.ObjectRef;

/** An object of the DRA API was deleted. */
public record DeletedDraObject(Kind kind, ObjectRef ref) implements DraFacts {
    /** The kind of the deleted object. */
    public enum Kind {
        CLASS,
        SLICE,
        CLAIM,
        TEMPLATE,
        TAINT_RULE
    }
}

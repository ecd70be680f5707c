package io.merapi.scheduler.facts.dra;

import io.merapi.api.ObjectRef;

/** An object was deleted. */
public record DeletedDraObject(Kind kind, ObjectRef ref) implements DraFacts {
    public enum Kind {
        CLASS,
        SLICE,
        CLAIM
    }
}

package io.merapi.scheduler.devices;

import io.merapi.api.ObjectRef;

/** An object was deleted. */
record Removal(Kind kind, ObjectRef ref) implements DeviceFact {
    enum Kind {
        CLASS,
        SLICE,
        CLAIM
    }
}

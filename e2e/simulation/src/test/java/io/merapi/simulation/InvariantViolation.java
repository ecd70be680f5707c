package io.merapi.simulation;

import java.util.function.Supplier;

/** A broken promise of the services. It is an Error, so that no catch block in them can swallow it. */
final class InvariantViolation extends AssertionError {

    InvariantViolation(String message) {
        super(message);
    }

    static void throwUnless(boolean holds, Supplier<String> otherwise) {
        if (!holds) {
            throw new InvariantViolation(otherwise.get());
        }
    }
}

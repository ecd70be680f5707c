package io.merapi.simulation;

import java.util.function.Supplier;

/** A broken promise. It is an Error, so that no guard in the services can swallow it. */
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

package io.merapi.simulation.checkers;

import java.util.function.Supplier;

/** A broken promise of the services. It is an Error, so that no catch block in them can swallow it. */
public final class InvariantViolation extends AssertionError {

    public InvariantViolation(String message) {
        super(message);
    }

    public static void throwUnless(boolean holds, Supplier<String> otherwise) {
        if (!holds) {
            throw new InvariantViolation(otherwise.get());
        }
    }
}

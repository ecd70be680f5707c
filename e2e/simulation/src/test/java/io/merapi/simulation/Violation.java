package io.merapi.simulation;

import java.util.function.Supplier;

/** A broken promise. It is an Error, so that no guard in the services can swallow it. */
final class Violation extends AssertionError {

    Violation(String message) {
        super(message);
    }

    static void unless(boolean holds, Supplier<String> otherwise) {
        if (!holds) {
            throw new Violation(otherwise.get());
        }
    }
}

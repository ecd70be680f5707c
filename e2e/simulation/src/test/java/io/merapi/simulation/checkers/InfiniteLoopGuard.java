package io.merapi.simulation.checkers;

/**
 * Counts the iterations of the services' loops, so that a cycle which never returns fails its seed, and always at the
 * same point.
 */
public final class InfiniteLoopGuard {
    /** The limit for one task of the virtual clock. The largest correct task needs a small part of it. */
    private static final int MAX_ITERATIONS = 5_000_000;

    private static int iterationsLeft = MAX_ITERATIONS;

    private InfiniteLoopGuard() {}

    public static void reset() {
        iterationsLeft = MAX_ITERATIONS;
    }

    /** The instrumenting class loader inserts a call of this method before each backward jump. */
    public static void countIteration() {
        if (--iterationsLeft < 0) {
            // The finally blocks that run as this is thrown have loops too.
            reset();
            throw new InvariantViolation("a decision never returns");
        }
    }
}

package io.merapi.simulation;

/** Counts the turns of the services' loops, so that a decision which never returns fails its seed, and always at the same point. */
public final class InfiniteLoopGuard {
    /** For one step of simulated time. The largest honest step takes a small part of this. */
    private static final int MAX_ITERATIONS = 5_000_000;

    private static int iterationsLeft = MAX_ITERATIONS;

    private InfiniteLoopGuard() {}

    static void reset() {
        iterationsLeft = MAX_ITERATIONS;
    }

    /** {@link InstrumentingClassLoader} puts a call of this before each backward jump. */
    public static void turn() {
        if (--iterationsLeft < 0) {
            // The finally blocks that run as this is thrown have loops too.
            reset();
            throw new InvariantViolation("a decision never returns");
        }
    }
}
